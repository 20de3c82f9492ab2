//! Writes a run's JSON, tables and chart, and puts them in the documentation.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::results::Results;
use crate::{chart, sources, tables};

/// Writes `<label>.json`, `.md` and `.svg` into `dir`, and returns the Markdown.
pub fn write(results: &Results, dir: &Path) -> Result<String> {
    fs::create_dir_all(dir).with_context(|| format!("cannot make {}", dir.display()))?;
    let path = |extension: &str| dir.join(format!("{}.{extension}", results.label()));
    let markdown = tables::markdown(results);
    results.write(&path("json"))?;
    fs::write(path("md"), &markdown)?;
    fs::write(path("svg"), chart::svg(results)?)?;
    Ok(markdown)
}

/// Where the figures that the documentation shows, and the regression test holds to, are kept.
pub fn published_path(label: &str) -> PathBuf {
    sources().join("results").join(format!("{label}.json"))
}

/// Keeps the figures in `benches/results`, and rewrites their section of `docs/performance.md`.
pub fn publish(results: &Results) -> Result<()> {
    let (label, arch) = (results.label(), &results.arch.0);
    let json = published_path(&label);
    fs::create_dir_all(sources().join("results"))?;
    results.write(&json)?;
    fs::write(json.with_extension("svg"), chart::svg(results)?)?;

    let title = match &results.timed_on {
        Some(device) => format!("{arch}: times on {device}"),
        None => format!("{arch}: simulated counts"),
    };
    let tables = tables::markdown(results);
    let section = format!("## {title}\n\n![{title}](../benches/results/{label}.svg)\n\n{tables}");
    let page = sources().join("../docs/performance.md");
    let text = fs::read_to_string(&page).context("cannot read docs/performance.md")?;
    Ok(fs::write(page, with_section(&text, &label, &section))?)
}

/// Replaces what lies between the label's markers, or adds it at the end.
fn with_section(page: &str, label: &str, section: &str) -> String {
    let (begin, end) = (
        format!("<!-- begin {label} -->\n"),
        format!("<!-- end {label} -->\n"),
    );
    let around = page.split_once(&begin).zip(page.split_once(&end));
    match around {
        Some(((before, _), (_, after))) => format!("{before}{begin}{section}{end}{after}"),
        None => format!("{page}\n{begin}{section}{end}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn publishing_replaces_only_its_own_section() {
        let page = with_section(&with_section("Method\n", "a", "old\n"), "b", "other\n");
        assert_eq!(
            with_section(&page, "a", "new\n"),
            page.replace("old", "new")
        );
    }
}
