//! Answers about a name, worked out once. Thousands of runs ask about a few dozen labels and images.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use thread_local::ThreadLocal;

/// Each thread keeps its own answers, which is quicker than taking turns. A clone starts empty.
#[derive(Debug)]
pub struct Memo<T: Send>(ThreadLocal<RefCell<FxHashMap<String, T>>>);

impl<T: Send + Clone> Memo<T> {
    pub fn get(&self, name: &str, compute: impl FnOnce() -> T) -> T {
        let answers = self.0.get_or_default();
        let known = answers.borrow().get(name).cloned();
        known.unwrap_or_else(|| {
            let answer = compute();
            answers.borrow_mut().insert(name.to_owned(), answer.clone());
            answer
        })
    }
}

impl<T: Send> Default for Memo<T> {
    fn default() -> Self {
        Self(ThreadLocal::new())
    }
}

impl<T: Send> Clone for Memo<T> {
    fn clone(&self) -> Self {
        Self::default()
    }
}
