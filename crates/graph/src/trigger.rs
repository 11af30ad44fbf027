//! The events that start a workflow.

use osdc_syntax::yaml::{Node, Scalar};

use crate::filter;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefKind {
    Branch,
    Tag,
}

impl RefKind {
    pub fn namespace(self) -> &'static str {
        match self {
            RefKind::Branch => "refs/heads/",
            RefKind::Tag => "refs/tags/",
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            RefKind::Branch => "branch",
            RefKind::Tag => "tag",
        }
    }

    pub(crate) fn filter_keys(self) -> [&'static str; 2] {
        match self {
            RefKind::Branch => ["branches", "branches-ignore"],
            RefKind::Tag => ["tags", "tags-ignore"],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GitRef {
    pub kind: RefKind,
    pub name: String,
}

impl GitRef {
    /// A name without `refs/tags/` or `refs/heads/` is a branch.
    pub fn parse(text: &str) -> Self {
        let kind = if text.starts_with(RefKind::Tag.namespace()) { RefKind::Tag } else { RefKind::Branch };
        Self { kind, name: text.strip_prefix(kind.namespace()).unwrap_or(text).to_owned() }
    }

    pub fn tag(name: impl Into<String>) -> Self {
        Self { kind: RefKind::Tag, name: name.into() }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Trigger<'a> {
    pub event: &'a Scalar<'a>,
    pub settings: Option<Node<'a>>,
}

impl<'a> Trigger<'a> {
    pub(crate) fn read_all(on: Node<'a>) -> Vec<Self> {
        let bare = on.scalars().map(|event| Self { event, settings: None });
        bare.chain(on.entries().iter().map(|entry| Self { event: entry.key, settings: Some(entry.value) })).collect()
    }

    fn setting(&self, key: &str) -> Option<Node<'a>> {
        self.settings?.get(key)
    }

    /// The `branches` or `tags` patterns, negated ones included.
    pub fn patterns(&self, kind: RefKind) -> impl Iterator<Item = &'a Scalar<'a>> + use<'a> {
        self.setting(kind.filter_keys()[0]).into_iter().flat_map(Node::scalars)
    }

    /// A ref for each of its patterns.
    pub fn examples(&self) -> impl Iterator<Item = GitRef> + use<'a> {
        let own = *self;
        let of_kind = move |kind| own.patterns(kind).map(move |it| GitRef { kind, name: filter::example(it.text) });
        [RefKind::Branch, RefKind::Tag].into_iter().flat_map(of_kind)
    }

    /// Absent without a `paths` filter.
    pub fn paths(&self) -> Option<impl Iterator<Item = &'a Scalar<'a>> + use<'a>> {
        self.setting("paths").map(Node::scalars)
    }

    fn filters(&self, kind: RefKind) -> bool {
        kind.filter_keys().iter().any(|key| self.setting(key).is_some())
    }

    /// A push that filters only one kind of ref is never started by the other kind.
    pub fn listens_to(&self, kind: RefKind) -> bool {
        self.filters(kind) || !(self.filters(RefKind::Branch) || self.filters(RefKind::Tag))
    }

    /// Whether the ref filters let `git_ref` through. For a pull request that is the base branch.
    pub fn admits(&self, git_ref: &GitRef) -> bool {
        (!self.event.is("push") || self.listens_to(git_ref.kind)) && self.filter(git_ref.kind)(&git_ref.name)
    }

    /// Tells which names of one kind the patterns let through.
    pub fn filter(&self, kind: RefKind) -> impl Fn(&str) -> bool + use<'a> {
        let [only, except] = kind.filter_keys().map(|key| self.setting(key));
        move |name| {
            let matches = |list: Node<'a>| filter::admits(list.scalars().map(|pattern| pattern.text), name);
            only.is_none_or(matches) && !except.is_some_and(matches)
        }
    }

    /// Whether this one `tags` or `branches` pattern matches.
    pub fn pattern_matches(pattern: &str, name: &str) -> bool {
        filter::admits(std::iter::once(pattern), name)
    }
}
