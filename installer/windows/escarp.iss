; The Inno Setup script that setup.sh compiles. It defines Version and Staged.

[Setup]
AppId=Escarp
AppName=Escarp
AppVersion={#Version}
DefaultDirName={autopf}\Escarp
DisableProgramGroupPage=yes
PrivilegesRequired=lowest
PrivilegesRequiredOverridesAllowed=dialog
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
ChangesAssociations=yes
LicenseFile={#Staged}\share\doc\escarp\LICENSE
SetupIconFile={#Staged}\escarp.ico
UninstallDisplayIcon={app}\escarp.ico
OutputBaseFilename=escarp-{#Version}-windows-x86_64
SolidCompression=yes
WizardStyle=modern

[Files]
Source: "{#Staged}\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\Escarp"; Filename: "{app}\bin\escarp.exe"; Parameters: "--from-desktop"; WorkingDir: "{userdocs}"; IconFilename: "{app}\escarp.ico"

[Registry]
Root: HKA; Subkey: "Software\Classes\Escarp.File"; ValueType: string; ValueData: "Escarp file"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\Escarp.File\DefaultIcon"; ValueType: string; ValueData: "{app}\escarp.ico"
Root: HKA; Subkey: "Software\Classes\Escarp.File\shell\open\command"; ValueType: string; ValueData: """{app}\bin\escarp.exe"" --from-desktop ""%1"""
Root: HKA; Subkey: "Software\Classes\.escarp"; ValueType: string; ValueData: "Escarp.File"; Flags: uninsdeletekey
; Other types only offer Escarp under "Open with".
Root: HKA; Subkey: "Software\Classes\.tif\OpenWithProgids"; ValueType: string; ValueName: "Escarp.File"; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\.tiff\OpenWithProgids"; ValueType: string; ValueName: "Escarp.File"; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\.shp\OpenWithProgids"; ValueType: string; ValueName: "Escarp.File"; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\.gpkg\OpenWithProgids"; ValueType: string; ValueName: "Escarp.File"; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\.dxf\OpenWithProgids"; ValueType: string; ValueName: "Escarp.File"; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\.dwg\OpenWithProgids"; ValueType: string; ValueName: "Escarp.File"; Flags: uninsdeletevalue
