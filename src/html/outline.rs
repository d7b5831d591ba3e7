//! What a reader that runs no scripts finds in a document.

use std::cell::RefCell;
use std::mem;
use std::rc::Rc;

use lol_html::html_content::{Element, TextChunk, TextType};
use lol_html::{HandlerResult, HtmlRewriter, doc_text, element, end_tag};
use serde::Serialize;

use super::{attribute, settings};

const HTML_NAMESPACE: &str = "http://www.w3.org/1999/xhtml";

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
    let reader = Rc::new(RefCell::new(Reader::default()));
    let settings = settings()
        .append_element_content_handler(element!("*", |element| enter(&reader, element)))
        .append_document_content_handler(doc_text!(|chunk| {
            reader.borrow_mut().read_text(chunk);
            Ok(())
        }));
    let mut parser = HtmlRewriter::new(settings, |_: &[u8]| {});
    if let Err(error) = parser.write(html.as_bytes()).and_then(|()| parser.end()) {
        tracing::debug!(%error, "a document was read only in part");
    }
    let mut outline = reader.take().outline;
    outline.text = collapse(&outline.text);
    outline
}

#[derive(Default)]
struct Reader {
    outline: Outline,
    /// The text node so far. An entity may span its chunks.
    node: String,
    open_hidden: usize,
    in_title: bool,
}

fn enter(shared: &Rc<RefCell<Reader>>, element: &mut Element) -> HandlerResult {
    let name = element.tag_name();
    let mut reader = shared.borrow_mut();
    if reader.open_hidden == 0 {
        reader.read_element(&name, element);
    }
    if attribute::has_token(INLINE, &name) {
        return Ok(());
    }
    let hides = HIDDEN.contains(&name.as_str());
    if !hides {
        reader.outline.text.push(' ');
    }
    if !element.can_have_content() {
        return Ok(());
    }
    reader.open_hidden += usize::from(hides);
    let shared = Rc::clone(shared);
    element.on_end_tag(end_tag!(move |_| {
        let mut reader = shared.borrow_mut();
        if hides {
            reader.open_hidden = reader.open_hidden.saturating_sub(1);
            reader.in_title = false;
        } else {
            reader.outline.text.push(' ');
        }
        Ok(())
    }))
}

impl Reader {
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
                self.in_title = outline.title.is_none() && element.namespace_uri() == HTML_NAMESPACE;
                return;
            }
            "link" if has_rel("canonical") => (&mut outline.canonical, "href"),
            "meta" => match attribute::keyword(element, "name").as_str() {
                "description" => (&mut outline.description, "content"),
                "robots" => (&mut outline.robots, "content"),
                _ => return,
            },
            _ => return,
        };
        if field.is_none() {
            *field = attribute::get(element, source);
        }
    }

    fn read_text(&mut self, chunk: &TextChunk) {
        let is_shown =
            self.open_hidden == 0 && matches!(chunk.text_type(), TextType::Data | TextType::RCData);
        if !is_shown && !self.in_title {
            return;
        }
        self.node.push_str(chunk.as_str());
        if chunk.last_in_text_node() {
            let raw = mem::take(&mut self.node);
            let text = attribute::decode(&raw);
            if self.in_title {
                self.outline.title = Some(collapse(&text));
            } else {
                self.outline.text.push_str(&text);
            }
        }
    }
}

fn collapse(text: &str) -> String {
    let mut collapsed = String::new();
    for word in text.split_whitespace() {
        if !collapsed.is_empty() {
            collapsed.push(' ');
        }
        collapsed.push_str(word);
    }
    collapsed
}
