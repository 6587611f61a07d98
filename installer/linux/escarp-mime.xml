<?xml version="1.0" encoding="UTF-8"?>
<!-- The types that Escarp opens and shared-mime-info does not know. -->
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-escarp">
    <comment>Escarp project</comment>
    <sub-class-of type="text/plain"/>
    <icon name="escarp"/>
    <glob pattern="*.escarp"/>
  </mime-type>
  <mime-type type="application/vnd.shp">
    <comment>Shapefile</comment>
    <glob pattern="*.shp"/>
  </mime-type>
  <mime-type type="application/geopackage+sqlite3">
    <comment>GeoPackage</comment>
    <sub-class-of type="application/vnd.sqlite3"/>
    <glob pattern="*.gpkg"/>
  </mime-type>
</mime-info>
