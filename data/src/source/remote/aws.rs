//! Decides whether the user has AWS credentials in any of the places where GDAL's `/vsis3/` looks.
//!
//! With none, requests must be marked as anonymous. GDAL would otherwise ask a cloud machine's metadata service for
//! credentials, and then fail even on a public bucket.

use std::path::{Path, PathBuf};

/// Each of these options shows that the user has credentials, or means to use some.
const CREDENTIAL_OPTIONS: [&str; 6] = [
    "AWS_ACCESS_KEY_ID",
    "AWS_PROFILE",
    "AWS_DEFAULT_PROFILE",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
];
/// The keys with which a profile gives credentials, each with the first version of GDAL that uses it.
const PROFILE_KEYS: [(&str, u32); 5] = [
    ("aws_access_key_id", 0),
    ("role_arn", 0),
    ("sso_session", 3_100_100),
    ("sso_start_url", 3_100_100),
    ("credential_process", 3_120_000),
];

/// `option` gives the value of a GDAL option or an environment variable. `gdal_version` is GDAL's `VERSION_NUM`.
pub fn has_credentials(option: impl Fn(&str) -> Option<String>, home: Option<&Path>, gdal_version: u32) -> bool {
    let gives_credentials = |key: &str| PROFILE_KEYS.iter().any(|&(name, since)| name == key && gdal_version >= since);
    // A file often exists only to set the region, so its keys are read.
    let file_has_credentials = |(path_option, default_path): (&str, &str)| {
        let path = option(path_option).map(PathBuf::from).or(home.map(|home| home.join(default_path)));
        let bytes = path.and_then(|path| std::fs::read(path).ok()).unwrap_or_default();
        default_profile_keys(&String::from_utf8_lossy(&bytes)).any(gives_credentials)
    };
    let files = [("CPL_AWS_CREDENTIALS_FILE", ".aws/credentials"), ("AWS_CONFIG_FILE", ".aws/config")];
    CREDENTIAL_OPTIONS.into_iter().any(|key| option(key).is_some()) || files.into_iter().any(file_has_credentials)
}

/// The keys in the default profile of an AWS configuration or credentials file.
fn default_profile_keys(text: &str) -> impl Iterator<Item = &str> {
    let mut is_in_default = false;
    text.lines().map(str::trim).filter_map(move |line| {
        if line.starts_with('[') {
            is_in_default = ["[default]", "[profile default]"].contains(&line);
        }
        line.split_once('=').filter(|_| is_in_default).map(|(key, _)| key.trim())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const GDAL_3_6: u32 = 3_060_200;
    const KEYS: &str = "[default]\r\naws_access_key_id = A\r\naws_secret_access_key = B\r\n";

    /// The decision for a home folder with one file, and at most one option, which is set to that file's path.
    fn decide(file: &str, text: &str, set_option: &str, gdal_version: u32) -> bool {
        let home = tempfile::tempdir().unwrap();
        std::fs::create_dir(home.path().join(".aws")).unwrap();
        let path = home.path().join(file);
        std::fs::write(&path, text).unwrap();
        has_credentials(|key| (key == set_option).then(|| path.display().to_string()), Some(home.path()), gdal_version)
    }

    #[test]
    fn credentials_are_found_wherever_gdal_looks() {
        assert!(decide(".aws/credentials", KEYS, "", GDAL_3_6));
        assert!(decide(".aws/config", KEYS, "", GDAL_3_6));
        assert!(decide(".aws/config", "[profile default]\nrole_arn=arn\nsource_profile=work", "", GDAL_3_6));
        assert!(decide("elsewhere", KEYS, "AWS_CONFIG_FILE", GDAL_3_6));
        assert!(decide("elsewhere", KEYS, "CPL_AWS_CREDENTIALS_FILE", GDAL_3_6));
        assert!(decide("token", "", "AWS_WEB_IDENTITY_TOKEN_FILE", GDAL_3_6));
    }

    #[test]
    fn a_damaged_file_gives_no_more_keys_than_it_had() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut bytes = KEYS.as_bytes().to_vec();
            bytes[random.usize(..KEYS.len())] = random.u8(..);
            assert!(default_profile_keys(&String::from_utf8_lossy(&bytes)).count() <= 2);
        }
    }

    #[test]
    fn requests_stay_anonymous_if_gdal_would_find_no_credentials() {
        assert!(!decide("elsewhere", KEYS, "", GDAL_3_6));
        assert!(!decide(".aws/config", "[default]\nregion = eu-west-2\n#aws_access_key_id = A", "", GDAL_3_6));
        assert!(!decide(".aws/credentials", &KEYS.replace("default", "work"), "", GDAL_3_6));
        let single_sign_on = "[default]\nsso_session = work";
        assert!(!decide(".aws/config", single_sign_on, "", GDAL_3_6));
        assert!(decide(".aws/config", single_sign_on, "", 3_120_300));
    }
}
