//! XML as a tree of bounded depth. The crates that build trees recurse as deep as a file nests.

use anyhow::{Context, Result, ensure};
use quick_xml::{
    Reader,
    escape::unescape,
    events::{BytesStart, Event},
};

const MOST_DEPTH: usize = 100;
const MOST_ATTRIBUTES: usize = 100;

/// Names are without their namespaces.
#[derive(Default)]
pub(super) struct Element {
    pub(super) name: String,
    attributes: Vec<(String, String)>,
    text: String,
    pub(super) children: Vec<Self>,
}

impl Element {
    /// The root of the document in `text`.
    pub(super) fn parse(text: &str) -> Result<Self> {
        Self::read(text, |element, _| Ok(Some(element)))
    }

    /// Visits each outermost element that has one of the `names`, and holds no more than that one.
    pub(super) fn parse_each(
        text: &str,
        names: &[&str],
        mut visit: impl FnMut(Self) -> Result<()>,
    ) -> Result<()> {
        let is_wanted = |element: &Self| names.contains(&element.name.as_str());
        let close = |element: Self, above: &[Self]| match above.iter().any(is_wanted) {
            true => Ok(Some(element)),
            false if is_wanted(&element) => visit(element).map(|()| None),
            false => Ok(None),
        };
        Self::read(text, close).map(drop)
    }

    /// Passes each element, with those above it, to `close`, which gives it back if it is to be kept.
    fn read(
        text: &str,
        mut close: impl FnMut(Self, &[Self]) -> Result<Option<Self>>,
    ) -> Result<Self> {
        let mut reader = Reader::from_str(text);
        reader.config_mut().expand_empty_elements = true;
        reader.config_mut().allow_dangling_amp = true;
        let (mut open, mut current) = (Vec::new(), Self::default());
        loop {
            match reader.read_event().context("its XML is damaged")? {
                Event::Start(tag) => {
                    ensure!(open.len() < MOST_DEPTH, "its XML nests over {MOST_DEPTH} deep");
                    open.push(std::mem::replace(&mut current, Self::opened_by(&tag)));
                }
                Event::End(_) => {
                    let closed = close(current, &open)?;
                    current = open.pop().context("its XML is damaged")?;
                    if open.is_empty() {
                        return Ok(closed.unwrap_or_default());
                    }
                    current.children.extend(closed);
                }
                Event::Text(text) => current.text += &lossy(&*text),
                Event::CData(text) => current.text += &lossy(&*text),
                Event::GeneralRef(name) => {
                    current.text += &unescaped(&format!("&{};", lossy(&*name)));
                }
                Event::Eof => anyhow::bail!("its XML is cut short"),
                _ => {}
            }
        }
    }

    fn opened_by(tag: &BytesStart) -> Self {
        let attributes = tag.attributes().take(MOST_ATTRIBUTES).flatten().map(|attribute| {
            (lossy(attribute.key.local_name().as_ref()), unescaped(&lossy(&*attribute.value)))
        });
        let name = lossy(tag.local_name().as_ref());
        Self { name, attributes: attributes.collect(), ..Self::default() }
    }

    pub(super) fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub(super) fn text(&self) -> &str {
        self.text.trim()
    }

    pub(super) fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name == name)
    }

    /// The outermost elements below it that have this `name`, in the document's order.
    pub(super) fn descendants(&self, name: &str) -> Vec<&Self> {
        let of_child = |child| {
            let child: &Self = child;
            if child.name == name { vec![child] } else { child.descendants(name) }
        };
        self.children.iter().flat_map(of_child).collect()
    }
}

fn lossy(bytes: &(impl AsRef<[u8]> + ?Sized)) -> String {
    String::from_utf8_lossy(bytes.as_ref()).into_owned()
}

/// An entity that XML does not define stays as it is written.
fn unescaped(text: &str) -> String {
    unescape(text).map_or_else(|_| text.to_owned(), String::from)
}
