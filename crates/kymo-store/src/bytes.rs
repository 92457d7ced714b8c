//! Variable-length integers, and a cursor over bytes that may be damaged.

/// Bytes that do not decode. Whoever reads the block reports it as damaged.
#[derive(Debug, PartialEq, Eq)]
pub struct Malformed;

pub type Decoded<T> = Result<T, Malformed>;

impl From<postcard::Error> for Malformed {
    fn from(_: postcard::Error) -> Malformed {
        Malformed
    }
}

pub fn ensure(condition: bool) -> Decoded<()> {
    if condition { Ok(()) } else { Err(Malformed) }
}

/// Makes a number that is near 0, on either side, a small one.
#[inline]
pub fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

#[inline]
pub fn unzigzag(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}

/// Appends LEB128 integers and length-prefixed bytes.
pub trait Put {
    fn put_uint(&mut self, value: u64);
    fn put_bytes(&mut self, bytes: &[u8]);
    fn put_value(&mut self, value: &impl serde::Serialize);

    #[inline]
    fn put_int(&mut self, value: i64) {
        self.put_uint(zigzag(value));
    }
}

impl Put for Vec<u8> {
    #[inline]
    fn put_uint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.push(value as u8);
    }

    #[inline]
    fn put_bytes(&mut self, bytes: &[u8]) {
        self.put_uint(bytes.len() as u64);
        self.extend_from_slice(bytes);
    }

    /// The length in front lets a reader skip a value, or a tail of it, that a later version added.
    fn put_value(&mut self, value: &impl serde::Serialize) {
        self.put_bytes(&postcard::to_stdvec(value).expect("the store's types all serialise"));
    }
}

/// Reads what [`Put`] wrote.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn byte(&mut self) -> Decoded<u8> {
        self.0.split_off_first().copied().ok_or(Malformed)
    }

    #[inline]
    pub fn uint(&mut self) -> Decoded<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(Malformed)
    }

    /// An unsigned integer that must fit `T`.
    #[inline]
    pub fn small<T: TryFrom<u64>>(&mut self) -> Decoded<T> {
        T::try_from(self.uint()?).map_err(|_| Malformed)
    }

    #[inline]
    pub fn int(&mut self) -> Decoded<i64> {
        self.uint().map(unzigzag)
    }

    #[inline]
    pub fn take(&mut self, len: usize) -> Decoded<&'a [u8]> {
        self.0.split_off(..len).ok_or(Malformed)
    }

    #[inline]
    pub fn bytes(&mut self) -> Decoded<&'a [u8]> {
        let len = self.small()?;
        self.take(len)
    }

    pub fn value<T: serde::de::DeserializeOwned>(&mut self) -> Decoded<T> {
        Ok(postcard::from_bytes(self.bytes()?)?)
    }
}
