//! Checks that the WKT of a CRS makes PROJ open no file. This is for WKT that comes from another machine.
//!
//! WKT can name a file or a URL in two ways: in a node such as `PARAMETERFILE`, and in a PROJ string within its text,
//! as in `REMARK["PROJ CRS string: +nadgrids=…"]`. So only listed nodes pass, and only listed keys in a PROJ string.

/// The WKT of a real CRS is a tenth of this or less.
const MAX_BYTES: usize = 32 << 10;

/// The first word must be one of these, or GDAL may take the text for a file's name.
const ROOTS: &str = "PROJCRS GEODCRS GEOGCRS ENGCRS BOUNDCRS DERIVEDPROJCRS PROJCS GEOGCS LOCAL_CS";
const OTHER_NODES: &str = "ABRIDGEDTRANSFORMATION ANCHOR ANCHOREPOCH ANGLEUNIT AREA AUTHORITY AXIS BASEGEODCRS \
    BASEGEOGCRS BASEPROJCRS BBOX BEARING CITATION CONVERSION CS DATUM DERIVINGCONVERSION DYNAMIC EDATUM ELLIPSOID \
    ENSEMBLE ENSEMBLEACCURACY FRAMEEPOCH ID LENGTHUNIT LOCAL_DATUM MEMBER MERIDIAN METHOD ORDER PARAMETER PRIMEM \
    PROJECTION REMARK SCALEUNIT SCOPE SOURCECRS SPHEROID TARGETCRS TIMEUNIT TOWGS84 UNIT URI USAGE VERSION";

/// The keys of map projections. None takes the name of a file.
const PROJ_KEYS: &str = "a alpha approx axis azi b czech datum e ellps es f gamma guam h k k_0 lat_0 lat_1 lat_2 lat_b \
    lat_ts lon_0 lon_1 lon_2 lon_wrap lonc m n no_cut no_defs no_off no_rot no_uoff north_square o_alpha o_lat_1 \
    o_lat_2 o_lat_c o_lat_p o_lon_1 o_lon_2 o_lon_c o_lon_p o_proj over pm proj r r_a rf south south_square sweep tilt \
    to_meter towgs84 type units wktext x_0 y_0 zone";

/// Whether text is the WKT of a CRS, and refers to nothing but itself and PROJ's own database.
pub fn is_self_contained_wkt(text: &str) -> bool {
    // PROJ also takes curved quotes as the ends of a string.
    let is_plain = text.len() <= MAX_BYTES && !text.contains(|c: char| "“”".contains(c) || c == '\0');
    is_plain && nodes(text).is_some_and(|nodes| are_allowed(&nodes))
}

/// A node's keyword, and the strings that follow it up to the next node.
type WktNode<'a> = (&'a str, Vec<&'a str>);

/// `None` if anything but words, numbers, commas and square brackets is between the strings.
fn nodes(text: &str) -> Option<Vec<WktNode<'_>>> {
    let mut nodes: Vec<WktNode> = Vec::new();
    for (index, part) in text.split('"').enumerate() {
        if index % 2 == 1 {
            nodes.last_mut()?.1.push(part);
            continue;
        }
        // A doubled quote is part of a string, whose halves would pass separately. It is common in degrees, minutes
        // and seconds, which are in no PROJ string.
        let splits_proj_string = part.is_empty() && nodes.last()?.1.iter().any(|string| is_proj_string(string));
        let has_unquoted_name = part.strip_suffix('[').unwrap_or(part).contains("PARAMETER[");
        if splits_proj_string
            || has_unquoted_name
            || !part.chars().all(|c| c.is_ascii_alphanumeric() || "[],._+- \n".contains(c))
        {
            return None;
        }
        let before_brackets = part.split_inclusive('[').filter_map(|words| words.strip_suffix('['));
        nodes.extend(
            before_brackets.map(|words| (words.rsplit(',').next().unwrap_or_default().trim_start(), Vec::new())),
        );
    }
    text.starts_with(nodes.first()?.0).then_some(nodes)
}

fn are_allowed(nodes: &[WktNode]) -> bool {
    let strings_of = |keywords: &'static str| {
        nodes.iter().filter(move |(keyword, _)| lists(keywords, keyword)).flat_map(|(_, strings)| strings)
    };
    // The parameters of such a method become keys of its PROJ string.
    let has_proj_method = strings_of("METHOD PROJECTION").any(|name| is_proj_string(name));
    let mut proj_strings = nodes.iter().flat_map(|(_, strings)| strings).filter(|string| is_proj_string(string));
    lists(ROOTS, nodes[0].0)
        && nodes.iter().all(|(keyword, _)| lists(ROOTS, keyword) || lists(OTHER_NODES, keyword))
        && proj_strings.all(|string| has_only_projection_keys(string))
        && (!has_proj_method || strings_of("PARAMETER").all(|name| lists(PROJ_KEYS, &name.to_ascii_lowercase())))
}

fn is_proj_string(string: &str) -> bool {
    let string = string.to_ascii_lowercase();
    ["proj ", "proj-"].iter().any(|start| string.starts_with(start))
        || ["proj crs string", "proj=", "init=", "grids="].iter().any(|part| string.contains(part))
}

fn has_only_projection_keys(string: &str) -> bool {
    // A method is named `PROJ`, then the projection, then its keys.
    let keys = match string.strip_prefix("PROJ CRS string: ") {
        Some(keys) => keys,
        None => match string.strip_prefix("PROJ ").map(|rest| rest.split_once(' ').unwrap_or((rest, ""))) {
            Some((projection, keys)) if is_plain_value(projection) => keys,
            _ => return false,
        },
    };
    keys.split(' ').filter(|word| !word.is_empty()).all(|word| {
        let (key, value) = word.split_once('=').unwrap_or((word, ""));
        let is_null_grid = word == "+nadgrids=@null";
        is_null_grid || (lists(PROJ_KEYS, &key.trim_start_matches('+').to_ascii_lowercase()) && is_plain_value(value))
    })
}

fn is_plain_value(value: &str) -> bool {
    value.chars().all(|c| c.is_ascii_alphanumeric() || "_.,-".contains(c))
}

fn lists(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    const DATUM: &str = r#"DATUM["A",ELLIPSOID["B",6378137,298.257223563]],CS[ellipsoidal,2]"#;

    fn with_node(node: &str) -> String {
        format!(r#"GEODCRS["Grid",{DATUM},{node}]"#)
    }

    #[test]
    fn the_wkt_of_ordinary_and_rotated_systems_passes() {
        for node in [
            r#"AXIS["latitude",north,ORDER[1]], ID["EPSG",4326]"#,
            r#"AREA["Between 2°30'15""W and 0°E; see https://example.org/a=b."]"#,
            r#"REMARK["PROJ CRS string: +proj=merc +a=6378137 +lon_wrap=180 +nadgrids=@null +wktext"]"#,
            r#"DERIVINGCONVERSION["Pole",METHOD["PROJ ob_tran o_proj=longlat"],PARAMETER["o_lat_p",39.25]]"#,
        ] {
            assert!(is_self_contained_wkt(&with_node(node)), "{node}");
        }
    }

    #[test]
    fn text_that_could_name_a_file_is_refused() {
        for node in [
            r#"PARAMETERFILE["Latitude and longitude difference file","/data/shift.gsb"]"#,
            r#"parameterfile["File","shift.gsb"]"#,
            r#"PARAMETERFILE ("File","shift.gsb")"#,
            r#"EXTENSION["PROJ4_GRIDS","shift.gsb"]"#,
            r#"GEOIDMODEL["PROJ geoid.tif"]"#,
            r#"REMARK["PROJ CRS string: +proj=longlat +nadgrids=shift.gsb"]"#,
            r#"REMARK["Note. PROJ CRS string: +init = list:1"]"#,
            r#"REMARK["PROJ CRS string: +proj=longlat "" +file = shift.json"]"#,
            r#"REMARK[“PROJ CRS string: +init=list:1”]"#,
            r#"METHOD["PROJ-based operation method: +proj=tinshift +file=shift.json"]"#,
            r#"METHOD["PROJ hgridshift grids=shift.gsb"]"#,
            r#"METHOD["PROJ hgridshift"],PARAMETER["grids",5]"#,
            r#"METHOD["PROJ hgridshift"],PARAMETER[grids,5]"#,
        ] {
            assert!(!is_self_contained_wkt(&with_node(node)), "{node}");
        }
        let relative_path = format!("data,{}", with_node("ID[1]"));
        for text in ["", "\"", "/data/site.prj", "http://127.0.0.1/crs", "EPSG:4326", "+init=list:1", &relative_path] {
            assert!(!is_self_contained_wkt(text), "{text}");
        }
    }
}
