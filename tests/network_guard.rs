//! A local file that refers to a server never reaches it, even if libcurl is told to use no proxy.

use crate::mock_server::{Answer, MockServer};
use crate::test_dir::TestDir;

/// Runs Escarp with `no_proxy` set and S3 directed to the server. Returns its exit status and its messages.
fn run_without_proxy(dir: &TestDir, server: &MockServer, args: &str) -> (i32, String) {
    let mut command = dir.escarp_command(args);
    command.env("no_proxy", "*").env("AWS_S3_ENDPOINT", server.address.to_string());
    command.envs([("AWS_HTTPS", "NO"), ("AWS_VIRTUAL_HOSTING", "FALSE"), ("AWS_NO_SIGN_REQUEST", "YES")]);
    let output = command.output().unwrap();
    (output.status.code().unwrap(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}

fn raster_vrt(source: &str) -> String {
    format!(
        "<VRTDataset rasterXSize='8' rasterYSize='8'><SRS>EPSG:32610</SRS><GeoTransform>5e5,1,0,5e6,0,-1</GeoTransform>\
         <VRTRasterBand dataType='Float32'><SimpleSource><SourceFilename relativeToVRT='1'>{source}</SourceFilename>\
         </SimpleSource></VRTRasterBand></VRTDataset>"
    )
}

fn vector_vrt(source: &str) -> String {
    format!(
        "<OGRVRTDataSource><OGRVRTLayer name='a'><SrcDataSource>{source}</SrcDataSource></OGRVRTLayer></OGRVRTDataSource>"
    )
}

/// The names under which GDAL would open a dataset on the server, through each of its ways of connecting.
fn remote_names(server: &MockServer) -> Vec<String> {
    let url = server.url("a");
    let port = server.address.port();
    vec![
        format!("{url}.json"),
        format!("/vsicurl/{url}.tif"),
        format!("/vsicurl_streaming/{url}.tif"),
        format!("/vsizip//vsicurl/{url}.zip/a.shp"),
        "/vsis3/bucket/a.tif".into(),
        "/vsis3_streaming/bucket/a.tif".into(),
        format!("WFS:{url}"),
        format!("OAPIF:{url}"),
        format!("WMS:{url}"),
        format!("PG:host=127.0.0.1 port={port} dbname=a"),
        format!("MYSQL:a,host=127.0.0.1,port={port}"),
    ]
}

#[test]
fn a_vrt_that_refers_to_a_server_is_refused_with_the_cause() {
    let dir = TestDir::new();
    let server = MockServer::start(|_| Answer::empty(404));
    let url = server.url("a");
    let own_clients = [format!("NETCDF:\"{url}.nc\":z"), format!("FITS:\"{url}.fits\":1")];
    dir.write("outer.vrt", raster_vrt("raster.vrt"));
    for name in remote_names(&server).into_iter().chain(own_clients) {
        dir.write("raster.vrt", raster_vrt(&name));
        dir.write("vector.vrt", vector_vrt(&name));
        for file in ["outer.vrt", "vector.vrt"] {
            let (status, message) = run_without_proxy(&dir, &server, &format!("info {file}"));
            assert!(status == 1 && message.contains("refers to a URL or a database server"), "{name}: {message}");
        }
    }
    assert_eq!(server.take_requests(), [""; 0]);
}

#[test]
fn a_sidecar_file_that_refers_to_a_server_fetches_nothing() {
    let dir = TestDir::with_flat_terrain(100);
    let server = MockServer::start(|_| Answer::empty(404));
    // GDAL opens a raster's overview file with any driver, and no check of VRTs sees its name.
    for name in remote_names(&server) {
        let overviews = format!("<Metadata domain='OVERVIEWS'><MDI key='OVERVIEW_FILE'>{name}</MDI></Metadata>");
        dir.write("dem.tif.aux.xml", format!("<PAMDataset>{overviews}</PAMDataset>"));
        assert_eq!(run_without_proxy(&dir, &server, "info dem.tif").0, 0, "{name}");
        assert_eq!(server.take_requests(), [""; 0], "{name}");
    }
}

#[test]
fn service_descriptions_schemas_and_links_fetch_nothing() {
    let dir = TestDir::new();
    let server = MockServer::start(|_| Answer::empty(404));
    let url = server.url("a");
    let wms = format!(
        "<GDAL_WMS><Service name='TMS'><ServerUrl>{url}/${{z}}/${{x}}/${{y}}</ServerUrl></Service><DataWindow>\
         <UpperLeftX>0</UpperLeftX><UpperLeftY>9</UpperLeftY><LowerRightX>9</LowerRightX><LowerRightY>0</LowerRightY>\
         <TileLevel>1</TileLevel></DataWindow></GDAL_WMS>"
    );
    let gml = format!(
        "<wfs:FeatureCollection xmlns:wfs='http://www.opengis.net/wfs' xmlns:gml='http://www.opengis.net/gml' \
         xmlns:a='a' xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance' xsi:schemaLocation=\"a \
         {url}?SERVICE=WFS&amp;VERSION=1.0.0&amp;REQUEST=DescribeFeatureType&amp;TYPENAME=a:b\"><gml:featureMember>\
         <a:b><a:c><gml:Point><gml:pos>1 2</gml:pos></gml:Point></a:c></a:b></gml:featureMember></wfs:FeatureCollection>"
    );
    let files = [
        ("wms.xml", wms),
        ("wmts.xml", format!("<GDAL_WMTS><GetCapabilitiesUrl>{url}</GetCapabilitiesUrl></GDAL_WMTS>")),
        ("wcs.xml", format!("<WCS_GDAL><ServiceURL>{url}?</ServiceURL><CoverageName>a</CoverageName></WCS_GDAL>")),
        ("wfs.gml", format!("<OGRWFSDataSource><URL>{url}</URL></OGRWFSDataSource>")),
        ("schema.gml", gml),
        (
            "link.kml",
            format!("<kml><Document><NetworkLink><Link><href>{url}.kml</href></Link></NetworkLink></Document></kml>"),
        ),
        (
            "crs.geojson",
            format!(
                r#"{{"type":"Point","crs":{{"type":"link","properties":{{"href":"{url}"}}}},"coordinates":[1,2]}}"#
            ),
        ),
    ];
    for (name, text) in files {
        dir.write(name, text);
        let (status, message) = run_without_proxy(&dir, &server, &format!("info {name}"));
        assert!(status <= 1, "{name}: {message}");
        assert_eq!(server.take_requests(), [""; 0], "{name}");
    }
}

#[test]
fn s3_requests_are_signed_only_if_the_aws_configuration_has_credentials() {
    let dir = TestDir::new();
    let server = MockServer::start(|_| Answer::empty(404));
    std::fs::create_dir(dir.path(".aws")).unwrap();
    for (profile, is_signed) in
        [("region = eu-west-2", false), ("aws_access_key_id = KEY\naws_secret_access_key = b", true)]
    {
        dir.write(".aws/config", format!("[default]\n{profile}\n"));
        let mut command = dir.escarp_command("info s3://bucket/dem.tif");
        // If GDAL looked for a cloud machine's credentials, it would ask this server too.
        command
            .env("AWS_S3_ENDPOINT", server.address.to_string())
            .env("CPL_AWS_EC2_API_ROOT_URL", server.url("metadata"));
        command.envs([("AWS_HTTPS", "NO"), ("AWS_VIRTUAL_HOSTING", "FALSE")]).output().unwrap();
        let requests = server.take_requests();
        let is_right =
            |request: &String| request.contains(" /bucket/") && request.contains("Credential=KEY/") == is_signed;
        assert!(!requests.is_empty() && requests.iter().all(is_right), "{requests:?}");
    }
}
