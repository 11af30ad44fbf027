//! Answers that are worked out once. Thousands of runs ask about a few dozen labels, images and paths.

use std::borrow::Borrow;
use std::hash::Hash;
use std::sync::{PoisonError, RwLock};

use rustc_hash::FxHashMap;

/// No lock is held while an answer is worked out, so two threads may both do that. A clone starts empty.
#[derive(Debug)]
pub struct Memo<Answer, Key = String>(RwLock<FxHashMap<Key, Answer>>);

impl<Answer: Clone, Key: Hash + Eq> Memo<Answer, Key> {
    pub fn get<Asked>(&self, key: &Asked, compute: impl FnOnce() -> Answer) -> Answer
    where
        Asked: ToOwned<Owned = Key> + Hash + Eq + ?Sized,
        Key: Borrow<Asked>,
    {
        if let Some(known) = self.0.read().unwrap_or_else(PoisonError::into_inner).get(key) {
            return known.clone();
        }
        let answer = compute();
        self.0.write().unwrap_or_else(PoisonError::into_inner).entry(key.to_owned()).or_insert(answer).clone()
    }
}

impl<Answer, Key> Memo<Answer, Key> {
    pub fn count(&self) -> usize {
        self.0.read().unwrap_or_else(PoisonError::into_inner).len()
    }

    pub fn all(&self, test: impl Fn(&Key, &Answer) -> bool) -> bool {
        self.0.read().unwrap_or_else(PoisonError::into_inner).iter().all(|(key, answer)| test(key, answer))
    }
}

impl<Answer, Key> Default for Memo<Answer, Key> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<Answer, Key> Clone for Memo<Answer, Key> {
    fn clone(&self) -> Self {
        Self::default()
    }
}
