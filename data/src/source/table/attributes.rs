//! A shapefile's .dbf and .cpg files, where GDAL needs help with them.

use std::fs::OpenOptions;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use gdal::Metadata;
use gdal::vector::OwnedLayer;

use crate::scene::Layer;
use crate::source::archive::Reader;

/// A .dbf file with fewer rows than there are shapes. GDAL would stop at its end.
pub struct Shortfall {
    rows: u64,
    shapes: u64,
    header_bytes: u64,
    row_bytes: u64,
}

impl Shortfall {
    pub fn of(shapefile: &Path) -> Option<Self> {
        let (mut table, mut head) = (Reader::beside(shapefile, "dbf")?, [0; 12]);
        table.read_exact(&mut head).ok()?;
        let number = |bytes: &[u8]| bytes.iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte));
        let [stated, header_bytes, row_bytes] = [&head[4..8], &head[8..10], &head[10..]].map(number);
        let rows = table.length().checked_sub(header_bytes)?.checked_div(row_bytes)?.min(stated);
        let shapes = Reader::beside(shapefile, "shx").map_or(stated, |it| it.length().saturating_sub(100) / 8);
        (rows < shapes).then_some(Self { rows, shapes, header_bytes, row_bytes })
    }

    /// Adds blank rows to the table of a copy.
    pub fn pad(&self, copy: &Path) -> io::Result<()> {
        let mut table = OpenOptions::new().write(true).open(copy.with_extension("dbf"))?;
        for rows in [self.rows, self.shapes] {
            table.set_len(self.header_bytes + rows * self.row_bytes)?;
        }
        table.seek(SeekFrom::Start(4))?;
        table.write_all(&(self.shapes as u32).to_le_bytes())
    }

    pub fn warning(&self) -> String {
        format!("its .dbf file is cut short, so only {} of its {} shapes have attributes", self.rows, self.shapes)
    }
}

/// ArcGIS writes `ANSI 1250` or `OEM 850` for what GDAL calls `CP1250` or `CP850`.
pub fn code_page(shapefile: &Path) -> Option<String> {
    let text = io::read_to_string(Reader::beside(shapefile, "cpg")?.take(64)).ok()?;
    let (_, number) = text.trim().split_once(' ').filter(|(kind, _)| ["ANSI", "OEM"].contains(kind))?;
    Some(format!("CP{}", number.parse::<u16>().ok()?))
}

pub fn encoding_note(shapefile: &OwnedLayer, layer: &Layer) -> String {
    let item = |key| shapefile.metadata_item(key, "SHAPEFILE").filter(|name| !name.is_empty());
    match (&layer.encoding, item("ENCODING_FROM_CPG"), item("ENCODING_FROM_LDID")) {
        (Some(name), ..) => format!("text is in {name}, as set"),
        (_, Some(name), _) => format!("text is in {name}, as its .cpg file states"),
        (_, _, Some(name)) => format!("text is in {name}, as the language byte of its .dbf file states"),
        _ => "text is in UTF-8, as it states no encoding".into(),
    }
}
