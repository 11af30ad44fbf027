//! A quick way to rule out that a text holds a word. Rules look for dozens of words in each script, for each caller.

const BITS: usize = 4096;

/// One bit for each run of three bytes in a text, by its hash.
#[derive(Debug)]
pub struct Trigrams([u64; BITS / 64]);

fn bits(text: &str) -> impl Iterator<Item = usize> {
    let hash = |&[a, b, c]: &[u8; 3]| u32::from_le_bytes([a, b, c, 0]).wrapping_mul(0x9e37_79b1) as usize >> 20;
    text.as_bytes().array_windows().map(hash)
}

impl Trigrams {
    pub fn of(text: &str) -> Self {
        let mut words = [0; BITS / 64];
        bits(text).for_each(|bit| words[bit / 64] |= 1 << (bit % 64));
        Self(words)
    }

    pub fn may_hold(&self, word: &str) -> bool {
        bits(word).all(|bit| self.0[bit / 64] >> (bit % 64) & 1 == 1)
    }
}
