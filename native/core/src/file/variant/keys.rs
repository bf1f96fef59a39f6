//! A variant's metadata, which lists the keys of its objects.

use foldhash::HashMap;
use serac_kernels::Strings;

use super::binary::{malformed, number, push_number, slice, width_of};
use crate::Result;
use crate::error::ensure;

const VERSION: u8 = 1;

/// The distinct metadata of a batch. Most rows share theirs, so each is parsed and searched once.
pub struct KeyTable<'a> {
    field_count: usize,
    slots: HashMap<&'a [u8], usize>,
    keys: Vec<Keys<'a>>,
    latest: usize,
}

impl<'a> KeyTable<'a> {
    pub fn new(field_count: usize) -> Self {
        Self {
            field_count,
            slots: HashMap::default(),
            keys: Vec::new(),
            latest: 0,
        }
    }

    /// Returns the index that `metadata` has in the result of [`finish`](Self::finish) too.
    pub fn keys_of(&mut self, metadata: &'a [u8]) -> Result<(u32, &mut Keys<'a>)> {
        let latest = self.keys.get(self.latest);
        if !latest.is_some_and(|keys| std::ptr::eq(keys.bytes, metadata)) {
            self.latest = *self.slots.entry(metadata).or_insert(self.keys.len());
            if self.latest == self.keys.len() {
                self.keys.push(Keys::parse(metadata, self.field_count)?);
            }
        }
        Ok((self.latest as u32, &mut self.keys[self.latest]))
    }

    pub fn finish(self) -> Result<Strings> {
        let mut all = Strings::with_capacity(self.keys.len(), 0);
        for keys in &self.keys {
            match keys.added.is_empty() {
                true => all.push(keys.bytes),
                false => all.push(&keys.extended()?),
            }
        }
        Ok(all)
    }
}

/// One metadata value.
pub struct Keys<'a> {
    bytes: &'a [u8],
    width: usize,
    len: usize,
    field_count: usize,
    /// The id of each shredded field that has been looked up. It is empty before the first lookup.
    field_ids: Vec<Option<u32>>,
    /// The names of shredded fields that the writer left out of the metadata, as Spark allows.
    added: Vec<&'a [u8]>,
}

impl<'a> Keys<'a> {
    fn parse(bytes: &'a [u8], field_count: usize) -> Result<Self> {
        let header = *bytes.first().ok_or_else(malformed)?;
        let version = header & 15;
        ensure!(version == VERSION, "a variant has version {version}");
        let width = usize::from(header >> 6) + 1;
        Ok(Self {
            bytes,
            width,
            len: number(bytes, 1, width)?,
            field_count,
            field_ids: Vec::new(),
            added: Vec::new(),
        })
    }

    pub fn name(&self, id: usize) -> Result<&'a [u8]> {
        let offset = |index: usize| number(self.bytes, 1 + (1 + index) * self.width, self.width);
        let (start, end) = (offset(id)?, offset(id + 1)?);
        if id >= self.len || end < start {
            return Err(malformed());
        }
        let names = 1 + (2 + self.len) * self.width;
        slice(self.bytes, names + start, end - start)
    }

    /// The id of `name`, which is that of the shredded field with this `index`.
    pub fn id_of_field(&mut self, index: usize, name: &'a [u8]) -> Result<usize> {
        self.field_ids.resize(self.field_count, None);
        let id = match self.field_ids[index] {
            Some(id) => id as usize,
            None => self.find_or_add(name)?,
        };
        self.field_ids[index] = Some(id as u32);
        Ok(id)
    }

    fn find_or_add(&mut self, name: &'a [u8]) -> Result<usize> {
        for id in 0..self.len {
            if self.name(id)? == name {
                return Ok(id);
            }
        }
        if !self.added.contains(&name) {
            self.added.push(name);
        }
        Ok(self.len + self.added.iter().take_while(|&&own| own != name).count())
    }

    /// The metadata with the added names after its own, which so keep their ids.
    fn extended(&self) -> Result<Vec<u8>> {
        let own = (0..self.len).map(|id| self.name(id));
        let mut names = own.collect::<Result<Vec<_>>>()?;
        names.extend(&self.added);
        let text = names.concat();
        let width = width_of(text.len().max(names.len()));
        let mut out = vec![((width - 1) as u8) << 6 | VERSION];
        push_number(&mut out, names.len(), width);
        let mut offset = 0;
        for name in names {
            push_number(&mut out, offset, width);
            offset += name.len();
        }
        push_number(&mut out, offset, width);
        out.extend(text);
        Ok(out)
    }
}
