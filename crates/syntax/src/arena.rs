//! Bump allocation, which makes trees and values `Copy` and frees them all at once.

use bumpalo_herd::{Herd, Member};

/// Owns the memory of a repository's trees, or of a plan. Each thread takes its own [`Arena`] from it.
#[derive(Default)]
pub struct Arenas(Herd);

impl Arenas {
    pub fn get(&self) -> Arena<'_> {
        Arena(self.0.get())
    }
}

/// Allocates for `'a`. Only `Copy` types are accepted, because nothing here is ever dropped.
pub struct Arena<'a>(Member<'a>);

impl<'a> Arena<'a> {
    pub fn alloc<T: Copy>(&self, value: T) -> &'a T {
        self.0.alloc(value)
    }

    pub fn str(&self, text: &str) -> &'a str {
        self.0.alloc_str(text)
    }

    pub fn slice<T: Copy>(&self, items: &[T]) -> &'a [T] {
        self.0.alloc_slice_copy(items)
    }

    pub fn collect<T: Copy>(&self, items: impl ExactSizeIterator<Item = T>) -> &'a [T] {
        self.0.alloc_slice_fill_iter(items)
    }

    pub fn allocated_bytes(&self) -> usize {
        self.0.as_bump().allocated_bytes()
    }
}
