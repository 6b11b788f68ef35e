# From a fresh clone to a working agent, with no administrator rights. The arguments go to `satyrn setup`.
# This file only finds a Node, or installs the pinned one; bootstrap/main.mjs does the rest.
#   powershell -ExecutionPolicy Bypass -File scripts\bootstrap.ps1 --yes
$ErrorActionPreference = 'Stop'
# Windows PowerShell's progress bar makes a download many times slower.
$ProgressPreference = 'SilentlyContinue'

$root = Split-Path -Parent $PSScriptRoot
$runtime = if ($env:SATYRN_HOME) { $env:SATYRN_HOME } else { Join-Path $root '.runtime' }
$runtime = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($runtime)
$pins = Join-Path $root 'pins.toml'

function Stop-Bootstrap($What, $Hint) {
  [Console]::Error.WriteLine("error: $What`n$Hint")
  exit 1
}

function Test-Node {
  if (-not (Get-Command node -ErrorAction Ignore) -or -not (Get-Command npm -ErrorAction Ignore)) { return $false }
  return "$(node --version)" -match '^v(\d+\.\d+)' -and [version]$Matches[1] -ge [version]'20.19'
}

# The quoted value of $Field on the line that sets $Key in a table of a TOML file.
function Get-Toml($File, $Table, $Key, $Field = $Key) {
  if (-not (Test-Path -LiteralPath $File)) { return }
  $inside = $false
  foreach ($line in Get-Content -LiteralPath $File -Encoding UTF8) {
    if ($line -match '^\[(.+?)\]') { $inside = $Matches[1] -eq $Table }
    elseif ($inside -and $line -match "^\s*$Key\s*=" -and $line -match "$Field\s*=\s*[`"']([^`"']*)") { return $Matches[1] }
  }
}

function Install-Node($Version, $Folder) {
  $cpu = if ("$env:PROCESSOR_ARCHITEW6432$env:PROCESSOR_ARCHITECTURE" -match 'ARM64') { 'arm64' } else { 'x64' }
  $name = Get-Toml $pins 'node.files' "win32-$cpu" 'name'
  $expected = Get-Toml $pins 'node.files' "win32-$cpu" 'sha256'
  $base = Get-Toml (Join-Path $runtime 'settings.toml') 'mirrors' 'node'
  if (-not $base) { $base = Get-Toml $pins 'node' 'url' }
  $aside = "$Folder.new"
  $archive = Join-Path $aside $name

  [Console]::Error.WriteLine("Installing Node $Version in $Folder")
  if (Test-Path -LiteralPath $aside) { Remove-Item -LiteralPath $aside -Recurse -Force }
  [IO.Directory]::CreateDirectory($aside) | Out-Null
  try {
    [Net.ServicePointManager]::SecurityProtocol = [Net.ServicePointManager]::SecurityProtocol -bor 'Tls12'
    try {
      (New-Object Net.WebClient).DownloadFile("$($base.TrimEnd('/'))/v$Version/$name", $archive)
    } catch {
      Stop-Bootstrap "Could not download ${name}: $_" 'Check the connection, or install Node 20.19 or later.'
    }
    $found = (Get-FileHash -LiteralPath $archive -Algorithm SHA256).Hash.ToLower()
    if ($found -ne $expected) {
      $what = "$name has the wrong SHA-256, so it was not installed.`n  expected $expected`n  found    $found"
      Stop-Bootstrap $what 'Run this again. If it happens again, the network may want you to log in.'
    }
    Add-Type -AssemblyName System.IO.Compression.FileSystem
    [IO.Compression.ZipFile]::ExtractToDirectory($archive, $aside)
    if (Test-Path -LiteralPath $Folder) { Remove-Item -LiteralPath $Folder -Recurse -Force }
    [IO.Directory]::Move((Join-Path $aside ([IO.Path]::GetFileNameWithoutExtension($name))), $Folder)
  } finally {
    Remove-Item -LiteralPath $aside -Recurse -Force
  }
}

$path = $env:PATH
try {
  if (-not (Test-Node)) {
    $version = Get-Toml $pins 'node' 'version'
    $folder = Join-Path (Join-Path $runtime 'node') $version
    if (-not (Test-Path -LiteralPath (Join-Path $folder 'node.exe'))) { Install-Node $version $folder }
    $env:PATH = $folder + [IO.Path]::PathSeparator + $path
  }
  # Progress goes to stderr, which Windows PowerShell would take for a failure when it is redirected.
  $ErrorActionPreference = 'Continue'
  node (Join-Path $PSScriptRoot 'bootstrap/main.mjs') @args
  exit $(if ($null -eq $LASTEXITCODE) { 1 } else { $LASTEXITCODE })
} finally {
  $env:PATH = $path
}
