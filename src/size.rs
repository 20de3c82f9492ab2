//! Sizes as people type them.

use anyhow::{Result, anyhow};

/// Reads `8192`, `512M`, `4GiB` or `1.5 gb`. Every unit is a power of 1,024, as in `OMP_STACKSIZE`.
pub fn parse(text: &str) -> Result<u64> {
    let binary = parse_size::Config::new().with_binary();
    binary.parse_size(text.trim()).map_err(|error| match error {
        parse_size::Error::PosOverflow => anyhow!("that is more bytes than 64 bits can count"),
        _ => anyhow!("a size is a number of bytes with an optional unit, like 8192, 512M or 4GiB"),
    })
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn every_common_spelling_gives_the_same_size() {
        for text in [
            "536870912",
            "512M",
            "512m",
            "512MB",
            "512mb",
            "512Mi",
            "512MiB",
            "512mib",
            "512 MiB",
            " 512M ",
            "512M\r",
            "0.5G",
            "524288k",
            "536_870_912",
            "536870912B",
        ] {
            assert_eq!(parse(text).unwrap(), 512 << 20, "{text:?}");
        }
    }

    #[test]
    fn what_is_unclear_is_refused() {
        for text in [
            "",
            "M",
            "-1",
            "1,5G",
            "8,192",
            "1.2.3",
            "4X",
            "4GG",
            "lots",
            "20000000T",
        ] {
            assert!(parse(text).is_err(), "{text:?}");
        }
    }
}
