package secrets

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

const (
	begin = "-----BEGIN RSA PRIVATE KEY-----"
	end   = "-----END RSA PRIVATE KEY-----"
)

var shapesOnly *Filter

// keyBody is random bytes, wrapped as a key is.
func keyBody(width int) (lines []string) {
	data := make([]byte, 310)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(data)
	for text := base64.StdEncoding.EncodeToString(data); text != ""; {
		n := min(width, len(text))
		lines, text = append(lines, text[:n]), text[n:]
	}
	return lines
}

func TestEnvValuesAreMaskedAndNamesStay(t *testing.T) {
	for text, want := range map[string]string{
		"A=1\nexport B = two # why\n":           "A=[masked]\nexport B = [masked]\n",
		"\ufeffA=1\r\n\r\nB=2":                  "\ufeffA=[masked]\r\n\r\nB=[masked]",
		"# Database\nEMPTY=\nQ=\"\"\n":          "# Database\nEMPTY=\nQ=\"\"\n",
		"# OLD=hunter2\n#export X='y'":          "# OLD=[masked]\n#export X=[masked]",
		"# the old key: hunter2":                "# the old key:[masked]",
		"A=\"one\nB=\\\"two\n# three\"\nC=4":    "A=[masked]\n[masked]\n[masked]\nC=[masked]",
		"# A='one\n# two'\n# note\nB=1":         "# A=[masked]\n[masked]\n# note\nB=[masked]",
		"# A='never closed\nB=1":                "# A=[masked]\nB=[masked]",
		"A=one\\\nB=two\nC=3":                   "A=[masked]\n[masked]\nC=[masked]",
		"inside a value\naGVsbG8xMg==\"\nB: 22": "[masked]\n[masked]\nB: [masked]",
	} {
		if got := shapesOnly.MaskFile("app/.env.local", text); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestOtherSecretFilesAreMaskedWhole(t *testing.T) {
	if got := shapesOnly.MaskFile("/home/a/.aws/config", "[default]\n\nkey = 1\n"); got != "[masked]\n\n[masked]\n" {
		t.Errorf("got %q", got)
	}
}

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	for _, text := range []string{
		"", "A=1\n", strings.Repeat("0123456789abcdef", 4) + "\n",
		"-----BEGIN CERTIFICATE-----\n" + strings.Join(keyBody(64), "\n") + "\n-----END CERTIFICATE-----\n",
		fmt.Sprintf("const a = %q\nfunc f() {}\nconst b = %q\n", begin, end),
		"A key starts with " + begin + " and\ngoes on for a while.\n",
	} {
		if got := shapesOnly.MaskFile(".env.example", text); got != text {
			t.Errorf("Mask(%q) = %q", text, got)
		}
	}
}

func TestKeyIsMaskedAndItsSurroundingsStay(t *testing.T) {
	body := keyBody(64)
	for text, want := range map[string]string{
		"a b\n" + begin + "\nshort one\n" + end + "\nc d":                     "a b\n" + begin + "\n[masked]\n" + end + "\nc d",
		`{"k": "` + begin + `\n` + body[0] + `\n` + end + `\n", "id": 7}`:     `{"k": "` + begin + "[masked]" + end + `\n", "id": 7}`,
		"7\t" + begin + "\n8\t" + body[0] + "\n(cut here, to save room)":      "7\t" + begin + "\n8\t[masked]\n(cut here, to save room)",
		"-----BEGIN PGP PRIVATE KEY BLOCK-----\nVersion: 2\n\n" + body[0][:9]: "-----BEGIN PGP PRIVATE KEY BLOCK-----\n[masked]\n\n[masked]",
	} {
		if got := shapesOnly.Mask(text); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestAnyRangeOfAKeyIsMasked(t *testing.T) {
	for _, format := range []string{"%s", "%s\r", "    %s", "+%s", "12\t%s", "// %s", `"%s\n" +`} {
		for _, width := range []int{64, 70} {
			body := keyBody(width)
			lines := append(append([]string{begin}, body...), end)
			for from := range lines {
				for to := from + 1; to <= len(lines); to++ {
					if from == len(body) && to == from+1 {
						continue // the short last line alone cannot be told from a word
					}
					var text strings.Builder
					for _, line := range lines[from:to] {
						fmt.Fprintf(&text, format+"\n", line)
					}
					got := shapesOnly.Mask(text.String())
					for _, line := range body {
						if strings.Contains(got, line[2:12]) {
							t.Fatalf("%q, lines %d-%d: %q", format, from, to, got)
						}
					}
				}
			}
		}
	}
}

func FuzzMaskKeepsLineNumbers(f *testing.F) {
	f.Add("A='1\n2'\n# B=3\r\n")
	f.Add("<password>a1b2c3d4</password> --token x -u a:b2c3d4e5 'A_KEY', \"b\" x://a:b/c@d 12345678:AA\nENV A_TOKEN ")
	f.Add(begin + "\nabc\n" + end + end + begin)
	f.Fuzz(func(t *testing.T, text string) {
		for _, path := range []string{"", ".env", "id_rsa"} {
			if got := shapesOnly.MaskFile(path, text); strings.Count(got, "\n") != strings.Count(text, "\n") {
				t.Errorf("Mask(%q, %q) = %q", path, text, got)
			}
		}
	})
}
