//! Where the sun stands: by its angles, or by the clock at the site.

use std::ops::RangeInclusive;

use jiff::civil::DateTime;
use jiff::fmt::temporal::{DateTimeParser, Pieces};
use jiff::tz::{Offset, TimeZone};
use serde::{Deserialize, Serialize};
use solar_positioning::time::JulianDate;
use solar_positioning::{Location, RefractionCorrection, SolarPositions, delta_t};

use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sun {
    /// Degrees clockwise from true north.
    pub azimuth: f64,
    /// Degrees above the horizon.
    pub elevation: f64,
    /// If set, it decides the two angles.
    pub time: Option<ClockTime>,
    /// With none, the whole hours of the site's longitude.
    pub zone: Option<Zone>,
}

impl Default for Sun {
    /// Low and from the side of the opening view, which is what shows relief.
    fn default() -> Self {
        Self { azimuth: 262.0, elevation: 26.0, time: None, zone: None }
    }
}

impl Sun {
    pub const AZIMUTH: RangeInclusive<f64> = -360.0..=360.0;
    pub const ELEVATION: RangeInclusive<f64> = -90.0..=90.0;

    /// The azimuth and elevation, for a site at this longitude and latitude. A time gives the
    /// apparent sun, lifted by refraction, by NREL's Solar Position Algorithm.
    pub fn angles(&self, place: Option<[f64; 2]>) -> Result<[f64; 2]> {
        const JULIAN_DATE_OF_1970: f64 = 2_440_587.5;
        let Some(ClockTime(time)) = self.time else { return Ok([self.azimuth, self.elevation]) };
        let fault = |cause: &dyn std::fmt::Display| Error::Setting { key: "sun.time".into(), cause: cause.to_string() };
        let [longitude, latitude] =
            place.ok_or_else(|| fault(&"the ground has no place on Earth; set sun.azimuth and sun.elevation"))?;
        let zone = self.zone.clone().unwrap_or_else(|| Zone::of_longitude(longitude));
        let seconds = zone.rules.to_timestamp(time).map_err(|error| fault(&error))?.as_second();
        let position = delta_t::estimate(time.year().into())
            .and_then(|delta_t| JulianDate::new(JULIAN_DATE_OF_1970 + seconds as f64 / 86_400.0, delta_t))
            .and_then(|date| {
                let air = Some(RefractionCorrection::standard());
                SolarPositions::new().at_from_julian(date, Location { latitude, longitude }, 0.0, air)
            })
            .map_err(|error| fault(&error))?;
        Ok([position.azimuth(), position.elevation_angle()])
    }
}

/// A date and time as a clock on the wall shows them, written `2026-06-21 14:30`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ClockTime(pub DateTime);

impl ClockTime {
    pub const YEARS: RangeInclusive<i16> = 1..=2999;
}

impl TryFrom<String> for ClockTime {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let wrong = || format!("\"{text}\" is not a date and time like 2026-06-21 14:30, before the year 3000");
        let pieces = Pieces::parse(&text).map_err(|_| wrong())?;
        if pieces.offset().is_some() || pieces.time_zone_annotation().is_some() {
            return Err(format!("\"{text}\" names a zone; give that as sun.zone"));
        }
        let time = pieces.time().filter(|_| Self::YEARS.contains(&pieces.date().year())).ok_or_else(wrong)?;
        Ok(Self(pieces.date().to_datetime(time)))
    }
}

impl From<ClockTime> for String {
    fn from(ClockTime(time): ClockTime) -> Self {
        time.strftime("%Y-%m-%d %H:%M:%S").to_string()
    }
}

/// A time zone, written as its IANA name or as an offset from UTC.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Zone {
    name: String,
    rules: TimeZone,
}

impl Zone {
    pub fn of_longitude(longitude: f64) -> Self {
        let hours = (longitude / 15.0).round().clamp(-12.0, 12.0) as i8;
        Self { name: format!("{hours:+03}:00"), rules: TimeZone::fixed(Offset::constant(hours)) }
    }
}

impl TryFrom<String> for Zone {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        // POSIX would read "UTC+2" as two hours behind, which is never what is meant.
        let is_posix = name.starts_with(char::is_alphabetic) && name.contains(char::is_numeric) && !name.contains('/');
        match DateTimeParser::new().parse_time_zone(&name) {
            Ok(rules) if !is_posix => Ok(Self { name, rules }),
            _ => Err(format!("\"{name}\" is not a time zone like America/Denver, UTC or -07:00")),
        }
    }
}

impl From<Zone> for String {
    fn from(zone: Zone) -> Self {
        zone.name
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GOLDEN: Option<[f64; 2]> = Some([-105.1786, 39.742_476]);

    fn at(time: &str, zone: Option<&str>) -> Sun {
        let zone = zone.map(|name| name.to_owned().try_into().unwrap());
        Sun { time: Some(time.to_owned().try_into().unwrap()), zone, ..Sun::default() }
    }

    /// The worked example in Reda and Andreas's report on the algorithm (NREL/TP-560-34302).
    #[test]
    fn the_sun_stands_where_nrel_says() {
        let same_moment = [
            ("12:30:30", Some("-07:00")),
            ("13:30:30", Some("America/Denver")),
            ("19:30:30", Some("UTC")),
            ("12:30:30", None),
        ];
        for (time, zone) in same_moment {
            let [azimuth, elevation] = at(&format!("2003-10-17 {time}"), zone).angles(GOLDEN).unwrap();
            assert!((azimuth - 194.340_24).abs() < 0.01 && (90.0 - elevation - 50.111_62).abs() < 0.01, "{zone:?}");
        }
    }

    #[test]
    fn what_could_be_misread_is_refused() {
        for time in ["2026-06-21", "14:30", "2026-02-30 12:00", "2026-06-21T14:30+02:00", "21/06/2026 14:30"] {
            assert!(ClockTime::try_from(time.to_owned()).is_err(), "{time}");
        }
        for zone in ["UTC+2", "Denver", "+99:00", ""] {
            assert!(Zone::try_from(zone.to_owned()).is_err(), "{zone}");
        }
        assert!(at("2026-06-21 14:30", None).angles(None).is_err());
    }
}
