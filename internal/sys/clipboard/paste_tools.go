package clipboard

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// wantedTypes are in order of preference.
var wantedTypes = []string{
	"image/png", "image/jpeg", "image/webp", "image/gif", "image/bmp", "image/tiff",
	"text/plain;charset=utf-8", "UTF8_STRING", "text/plain", "STRING", "text/uri-list",
}

// pasteBest runs list for the types on offer, then get with the best of them as its last argument.
func pasteBest(ctx context.Context, tool string, list, get []string) ([]byte, error) {
	offered, err := output(ctx, tool, list...)
	if err != nil {
		return nil, err
	}
	types := strings.Fields(string(offered))
	for _, wanted := range wantedTypes {
		if slices.Contains(types, wanted) {
			return output(ctx, tool, append(get, wanted)...)
		}
	}
	return nil, nil
}

func pasteWayland(ctx context.Context) ([]byte, error) {
	return pasteBest(ctx, "wl-paste", []string{"--list-types"}, []string{"--no-newline", "--type"})
}

func pasteXclip(ctx context.Context) ([]byte, error) {
	get := []string{"-selection", "clipboard", "-out", "-target"}
	return pasteBest(ctx, "xclip", append(get, "TARGETS"), get)
}

func pasteXsel(ctx context.Context) ([]byte, error) {
	text, err := output(ctx, "xsel", "--clipboard", "--output")
	if err == nil && len(text) == 0 {
		return nil, fmt.Errorf("%w that xsel can read; for images, install xclip", errNothing)
	}
	return text, err
}

// pasteMac looks for a file first, as Finder copies the file's icon with it.
func pasteMac(ctx context.Context) ([]byte, error) {
	offered, err := output(ctx, "osascript", "-e", "clipboard info")
	switch {
	case err == nil && bytes.Contains(offered, []byte("class furl")):
		path, err := output(ctx, "osascript", "-e", "POSIX path of (the clipboard as «class furl»)")
		return bytes.TrimSuffix(path, []byte("\n")), err
	case err == nil && bytes.Contains(offered, []byte("class PNGf")):
		literal, err := output(ctx, "osascript", "-e", "the clipboard as «class PNGf»")
		if err != nil {
			return nil, err
		}
		_, digits, _ := bytes.Cut(literal, []byte("data PNGf"))
		return hex.AppendDecode(nil, bytes.TrimRight(digits, "»\n"))
	}
	return output(ctx, "pbpaste")
}

// windowsScript writes base64, which no console code page alters.
const windowsScript = `Add-Type -AssemblyName System.Windows.Forms, System.Drawing; ` +
	`$c = [Windows.Forms.Clipboard]; ` +
	`if ($c::ContainsImage()) { $m = New-Object IO.MemoryStream; ` +
	`$c::GetImage().Save($m, [Drawing.Imaging.ImageFormat]::Png); $b = $m.ToArray() } ` +
	`elseif ($c::ContainsFileDropList()) { $b = [Text.Encoding]::UTF8.GetBytes(@($c::GetFileDropList()) -join [char]10) } ` +
	`else { $b = [Text.Encoding]::UTF8.GetBytes($c::GetText()) }; ` +
	`[Console]::Out.Write([Convert]::ToBase64String($b))`

func pasteWindows(ctx context.Context) ([]byte, error) {
	encoded, err := output(ctx, "powershell.exe", "-NoProfile", "-NonInteractive", "-STA", "-Command", windowsScript)
	if err != nil {
		return nil, err
	}
	return base64.StdEncoding.AppendDecode(nil, bytes.TrimPrefix(bytes.TrimSpace(encoded), []byte("\uFEFF")))
}
