//! A board reduced to what decides its game: the runs that have a move, in no place.

/// `count` runs of `len` cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Runs {
    pub(crate) len: u32,
    pub(crate) count: u32,
}

/// The runs that have a move, longest first, or a full ring that has one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    runs: Vec<Runs>,
    is_ring: bool,
}

impl Key {
    pub(crate) fn runs(&self) -> &[Runs] {
        &self.runs
    }

    /// The cells of the full ring, if the board is one.
    pub(crate) fn ring(&self) -> Option<usize> {
        self.is_ring.then(|| self.longest())
    }

    pub(crate) fn longest(&self) -> usize {
        self.runs.first().map_or(0, |runs| runs.len as usize)
    }

    pub(crate) fn cells(&self) -> usize {
        self.runs.iter().map(|runs| runs.len as usize * runs.count as usize).sum()
    }

    /// The length of every run.
    pub(crate) fn lengths(&self) -> impl Iterator<Item = usize> + Clone {
        self.runs
            .iter()
            .flat_map(|runs| std::iter::repeat_n(runs.len as usize, runs.count as usize))
    }

    pub(crate) fn reset(&mut self, is_ring: bool) {
        self.runs.clear();
        self.is_ring = is_ring;
    }

    pub(crate) fn add(&mut self, len: usize) {
        let len = len as u32;
        let index = self.runs.partition_point(|runs| runs.len > len);
        match self.runs.get_mut(index) {
            Some(runs) if runs.len == len => runs.count += 1,
            _ => self.runs.insert(index, Runs { len, count: 1 }),
        }
    }

    /// Becomes `other` less one run of `len` cells, and so no ring.
    pub(crate) fn set_to_all_but(&mut self, other: &Key, len: usize) {
        self.reset(false);
        let less =
            |runs: &Runs| Runs { count: runs.count - u32::from(runs.len as usize == len), ..*runs };
        self.runs.extend(other.runs.iter().map(less).filter(|runs| runs.count > 0));
    }

    /// Appends the `key` column: `runs:3:2` or `ring:5`.
    pub(crate) fn write_text(&self, text: &mut Vec<u8>) {
        text.extend_from_slice(if self.is_ring { b"ring" } else { b"runs" });
        for len in self.lengths() {
            text.push(b':');
            text.extend(itoa::Buffer::new().format(len).bytes());
        }
    }
}
