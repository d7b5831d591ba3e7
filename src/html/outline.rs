//! What a reader that runs no scripts finds in a document.

use lol_html::html_content::Element;
use serde::Serialize;

use super::{attribute, stream};

/// Elements whose content is not shown as part of the body.
const HIDDEN: [&str; 5] = ["noscript", "script", "style", "template", "title"];

/// Elements that can stand within a word. Any other separates words.
pub const INLINE: &str = "a abbr b bdi bdo cite code data del dfn em font i ins kbd mark q s samp small span strong \
                      sub sup time u var wbr";

/// The parts of a document that crawlers use, with entities decoded.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Outline {
    pub title: Option<String>,
    pub description: Option<String>,
    pub canonical: Option<String>,
    /// The `content` of every robots tag, joined by commas, since crawlers obey each.
    pub robots: Option<String>,
    /// The text of the body, with whitespace collapsed.
    pub text: String,
    pub links: Vec<Link>,
}

/// An `a` or `area` element with an `href`.
#[derive(Clone, Debug, Serialize)]
pub struct Link {
    /// As written, not resolved.
    pub href: String,
    pub nofollow: bool,
}

/// Reads any text as HTML. Of a document that is too deep to parse, it gives the part before that point.
pub fn outline(html: &str) -> Outline {
    let mut outline = stream::read(html, Reader::enter, Reader::read_text).outline;
    outline.text = collapse_whitespace(&outline.text);
    outline
}

#[derive(Default)]
struct Reader {
    outline: Outline,
    /// How many of the open elements hide their content.
    open_hidden: usize,
    /// The title of an `svg` is not the page's, though the parser gives it the HTML namespace.
    open_svgs: usize,
    in_title: bool,
}

impl Reader {
    /// Reads a start tag, and returns what to do at the element's end.
    fn enter(&mut self, element: &Element) -> Option<impl Fn(&mut Self) + use<>> {
        let name = element.tag_name();
        if self.open_hidden == 0 {
            self.read_element(&name, element);
        }
        if attribute::has_token(INLINE, &name) {
            return None;
        }
        let hides = HIDDEN.contains(&name.as_str());
        if !hides {
            self.outline.text.push(' ');
        }
        if !element.can_have_content() {
            return None;
        }
        self.open_hidden += usize::from(hides);
        let is_svg = usize::from(name == "svg");
        self.open_svgs += is_svg;
        Some(move |reader: &mut Self| {
            reader.open_svgs = reader.open_svgs.saturating_sub(is_svg);
            if hides {
                reader.open_hidden = reader.open_hidden.saturating_sub(1);
                reader.in_title = false;
            } else {
                reader.outline.text.push(' ');
            }
        })
    }

    fn read_element(&mut self, name: &str, element: &Element) {
        let outline = &mut self.outline;
        let has_rel = |token| attribute::has_token(&attribute::keyword(element, "rel"), token);
        let (field, source) = match name {
            "a" | "area" => {
                let link =
                    attribute::get(element, "href").map(|href| Link { href, nofollow: has_rel("nofollow") });
                return outline.links.extend(link);
            }
            "title" => {
                self.in_title = outline.title.is_none() && self.open_svgs == 0;
                return;
            }
            "link" if has_rel("canonical") => (&mut outline.canonical, "href"),
            "meta" => match attribute::keyword(element, "name").as_str() {
                "description" => (&mut outline.description, "content"),
                "robots" => {
                    let contents =
                        outline.robots.take().into_iter().chain(attribute::get(element, "content"));
                    outline.robots = contents.reduce(|earlier, content| format!("{earlier}, {content}"));
                    return;
                }
                _ => return,
            },
            _ => return,
        };
        if field.is_none() {
            *field = attribute::get(element, source);
        }
    }

    fn read_text(&mut self, text: &str) {
        if self.in_title {
            self.outline.title = Some(collapse_whitespace(text));
        } else if self.open_hidden == 0 {
            self.outline.text.push_str(text);
        }
    }
}

pub fn collapse_whitespace(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
