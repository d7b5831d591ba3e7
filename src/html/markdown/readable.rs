//! Cuts a page down to what a person can read.

use std::mem;

use super::labels::{self, Labels};
use super::look::Gap;
use super::panels::{Panels, holds_named_panels};
use super::tree::{Element, Node};

/// What is written within these is for a browser that cannot show them.
const EMBEDS: &str = "audio iframe noembed noframes video";
const LINE_NUMBER_NAMES: &str = "gutter lineno linenos lnt ln number numbers";

/// Takes out what is hidden, opens panels, and gives icons their labels. Returns the menus that drop down.
pub fn cut_down(root: &mut Element) -> Vec<Element> {
    reveal_page(root, root.size.text);
    let mut reader =
        Reader { panels: Panels::find(root), labels: Labels::find(root), closed_menus: Vec::new() };
    reader.read(root, Within::default());
    reader.closed_menus
}

struct Reader {
    panels: Panels,
    labels: Labels,
    closed_menus: Vec<Element>,
}

/// What an element is, or lies in.
#[derive(Clone, Copy, Default)]
struct Within {
    navigation: bool,
    code: bool,
}

impl Reader {
    fn read(&mut self, element: &mut Element, outer: Within) {
        // A formula hides its source, which is the best of it.
        if element.is("math") {
            return;
        }
        let within = Within {
            navigation: outer.navigation || is_navigation(element),
            code: outer.code || element.is("code pre") || element.is_named("code editor"),
        };
        let label = self.labels.of(element);
        labels::prefer_spoken_twins(element);
        let holds_named_panels = holds_named_panels(element);
        // A panel may close by leaving its only child no room.
        let is_panel_of_one = element.elements().count() == 1 && self.panels.is_marked(element);
        let mut kept: Vec<Node> = Vec::new();
        let mut previous: Option<usize> = None;
        for child in mem::take(&mut element.children) {
            let Node::Element(mut child) = child else {
                kept.extend((!element.look.is_unseen && !element.is(EMBEDS)).then_some(child));
                continue;
            };
            let is_closed = child.look.is_hidden || child.look.is_unseen && !element.look.is_unseen;
            let before = previous.and_then(|index| kept[index].as_element());
            let is_panel = || {
                is_panel_of_one && child.look.is_unseen
                    || self.panels.holds(&child, holds_named_panels, before)
            };
            if is_closed && !within.navigation && is_panel() {
                open(&mut child);
            } else if is_closed
                && (within.navigation || is_navigation(&child))
                && !child.is("template")
                && child.holds("a")
            {
                open(&mut child);
                self.read(&mut child, Within { navigation: true, ..within });
                self.closed_menus.push(*child);
                continue;
            }
            if child.look.is_hidden || element.is(EMBEDS) && !child.is("source") {
                continue;
            }
            if is_ornament(&child) || is_line_numbers(&child) && (within.code || child.holds("code pre")) {
                child.clear();
            }
            self.read(&mut child, within);
            if child.size.text > 0 {
                previous = Some(kept.len());
            }
            kept.push(Node::Element(child));
        }
        element.children = kept;
        element.measure();
        if let Some(label) = label {
            labels::apply(element, label);
        } else if element.look.is_unseen && element.size.text == 0 && !element.walk().any(is_seen_picture) {
            element.clear();
        }
    }
}

/// Some sites keep the whole page transparent until a font or a tracker has loaded, which in a render it never does.
fn reveal_page(element: &mut Element, whole: usize) {
    if element.look.is_unseen && element.holds("h1 main") {
        labels::reveal(element);
    } else if let Some(bulk) = element.elements_mut().find(|it| it.size.text > whole / 2) {
        reveal_page(bulk, whole);
    }
}

fn is_navigation(element: &Element) -> bool {
    element.is("nav") || element.has_role("navigation menu menubar")
}

fn open(panel: &mut Element) {
    if mem::take(&mut panel.look.is_hidden) {
        (panel.look.gap_at_start, panel.look.gap_at_end) = (Gap::Paragraph, Gap::Paragraph);
    }
    if panel.look.is_unseen {
        labels::reveal(panel);
    }
}

fn is_seen_picture(element: &Element) -> bool {
    element.is("img") && !element.look.is_unseen
}

/// Without a record, `aria-hidden` is the best sign of an icon. But a dialog puts it on the whole page behind it.
fn is_ornament(element: &Element) -> bool {
    !element.look.is_recorded
        && element.get("aria-hidden") == "true"
        && !element.holds("a h1 h2 h3 img li main p table")
}

fn is_line_numbers(element: &Element) -> bool {
    let is_of_code = element.is_named("code highlight line lineno linenos lnt gutter");
    is_of_code
        && element.is_named(LINE_NUMBER_NAMES)
        && element.text().chars().all(|it| it.is_ascii_digit() || it.is_whitespace())
}
