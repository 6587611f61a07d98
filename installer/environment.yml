# GDAL and PROJ for the Windows and macOS packages. The gdal crate has bindings up to this version.
name: escarp
channels: [conda-forge]
dependencies:
  - libgdal-core=3.12
