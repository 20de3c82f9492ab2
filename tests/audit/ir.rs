//! As much of LLVM's text form as the audit needs.

use std::collections::{BTreeMap, BTreeSet};

/// A function or variable, defined or declared.
pub struct Symbol {
    pub name: String,
    /// Its first line.
    pub head: String,
    /// A function's instructions.
    pub body: Vec<String>,
    /// The symbols that it names.
    pub uses: BTreeSet<String>,
}

pub struct Module {
    pub text: String,
    pub symbols: BTreeMap<String, Symbol>,
    /// By `#number`.
    attribute_groups: BTreeMap<String, String>,
}

fn names(line: &str) -> impl Iterator<Item = &str> {
    let ends_name = |c: char| !(c.is_alphanumeric() || "_.$".contains(c));
    let code = line.split(" c\"").next().unwrap_or(line);
    code.split('@')
        .skip(1)
        .flat_map(move |rest| rest.trim_start_matches('"').split(ends_name).next())
}

impl Module {
    pub fn parse(text: String) -> Self {
        let (mut symbols, mut attribute_groups) = (BTreeMap::new(), BTreeMap::new());
        let mut lines = text.lines();
        while let Some(head) = lines.next() {
            let group = head.strip_prefix("attributes ");
            if let Some((number, group)) = group.and_then(|rest| rest.split_once(" = ")) {
                attribute_groups.insert(number.to_owned(), group.to_owned());
            } else if ["@", "define ", "declare "]
                .iter()
                .any(|s| head.starts_with(s))
            {
                let mut body = Vec::new();
                if head.starts_with("define ") {
                    let inside = lines.by_ref().take_while(|&line| line != "}");
                    body.extend(inside.map(str::to_owned));
                }
                let name = names(head).next().unwrap().to_owned();
                let in_body = body.iter().flat_map(|line| names(line));
                let symbol = Symbol {
                    name: name.clone(),
                    head: head.to_owned(),
                    uses: names(head)
                        .skip(1)
                        .chain(in_body)
                        .map(str::to_owned)
                        .collect(),
                    body,
                };
                symbols.insert(name, symbol);
            }
        }
        Self {
            text,
            symbols,
            attribute_groups,
        }
    }

    pub fn has_code(&self) -> bool {
        self.symbols.values().any(|symbol| !symbol.body.is_empty())
    }

    /// Whether the function or call on `line` has a function attribute.
    pub fn has_attribute(&self, line: &str, attribute: &str) -> bool {
        let words = line.split([' ', ',']);
        let mut groups = words.filter_map(|word| self.attribute_groups.get(word));
        groups.any(|group| group.split(' ').any(|word| word == attribute))
    }
}

/// `text` up to the bracket that closes it, cut at each comma that is in no further bracket.
fn list(text: &str) -> Vec<&str> {
    let (mut items, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, character) in text.char_indices() {
        match character {
            ',' | ')' if depth == 0 => {
                items.extend(Some(text[start..at].trim()).filter(|item| !item.is_empty()));
                start = at + 1;
                if character == ')' {
                    break;
                }
            }
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            _ => {}
        }
    }
    items
}

/// A parameter's type, with the one attribute that changes how it is passed.
fn parameter_type(parameter: &str) -> String {
    let byval = parameter.split_once(" byval(");
    match (byval, parameter.find([']', '}'])) {
        (Some((_, rest)), _) => format!("byval({})", list(rest)[0]),
        (None, Some(end)) => parameter[..=end].to_owned(),
        (None, None) => {
            let mut words = parameter.split(' ');
            let first = words.next().unwrap_or_default();
            match words.next().filter(|word| word.starts_with("addrspace")) {
                Some(space) => format!("{first} {space}"),
                None => first.to_owned(),
            }
        }
    }
}

impl Symbol {
    pub fn is_function(&self) -> bool {
        !self.head.starts_with('@')
    }

    /// Whether its first line has a keyword, such as `weak` or `hidden`.
    pub fn is(&self, keyword: &str) -> bool {
        let code = self.head.split(" c\"").next().unwrap_or_default();
        code.split(' ').any(|word| word == keyword)
    }

    pub fn is_defined(&self) -> bool {
        !(self.is("declare") || self.is("external") || self.is("extern_weak"))
    }

    /// Whether other modules can see it, leaving LLVM's own names aside.
    pub fn is_linked(&self) -> bool {
        !(self.is("internal") || self.is("private") || self.name.starts_with("llvm."))
    }

    /// A function's type, as in `i32(ptr, i64)`.
    pub fn signature(&self) -> String {
        let (before, after) = self.head.split_once(" @").unwrap();
        let aggregate = before
            .ends_with([']', '}'])
            .then(|| before.rfind(['[', '{']));
        let result = aggregate.unwrap_or(before.rfind(' ').map(|space| space + 1));
        let parameters = list(after.split_once('(').unwrap().1);
        let parameters: Vec<_> = parameters.into_iter().map(parameter_type).collect();
        format!("{}({})", &before[result.unwrap()..], parameters.join(", "))
    }

    /// A variable's address space.
    pub fn space(&self) -> u32 {
        self.number_after(" addrspace(").unwrap_or(0)
    }

    /// `None` where it is the type's own.
    pub fn align(&self) -> Option<u32> {
        self.number_after(", align ")
    }

    /// The size of a variable that is an array of bytes.
    pub fn bytes(&self) -> Option<u32> {
        self.number_after(" [")
            .filter(|_| self.is("i8]") || self.is("i8],"))
    }

    fn number_after(&self, prefix: &str) -> Option<u32> {
        let rest = self.head.split_once(prefix)?.1;
        rest.split(|c: char| !c.is_ascii_digit())
            .next()?
            .parse()
            .ok()
    }
}
