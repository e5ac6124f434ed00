package secrets

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// random is n letters and digits.
func random(seed uint64, n int) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	r, text := rand.New(rand.NewPCG(seed, 0)), make([]byte, n)
	for i := range text {
		text[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(text)
}

func filterFor(t testing.TB, files map[string]string) *Filter {
	f := NewFilter(t.TempDir())
	for name, text := range files {
		write(t, f, name, text)
	}
	return f
}

func write(t testing.TB, f *Filter, name, text string) (abs string) {
	abs = filepath.Join(f.folder.root, name)
	if err := os.MkdirAll(filepath.Dir(abs), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(abs, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return abs
}

func TestShapesAreMaskedAndWhatSurroundsThemStays(t *testing.T) {
	hex := "9f86d081884c7d659a2feaa0c55ad015"
	for format, secret := range map[string]string{
		"token %s.":           "ghp_" + random(1, 36),
		`"a\n%s\n"`:           "github_pat_" + random(2, 22) + "_" + random(3, 59),
		"\x1b[31m%s\x1b[0m":   "sk-ant-api03-" + random(4, 93),
		"?next=a%%3D%s&b":     "sk-" + random(5, 48),
		"aws %s,":             "AKIA" + strings.ToUpper(random(6, 16)),
		"<key>%s</key>":       "AIza" + random(7, 35),
		"slack: %s":           "xoxb-" + "1234567890-1234567890-" + random(8, 24),
		"POST https://%s":     "hooks.slack.com/services/T0001/B0002/" + random(9, 24),
		"cookie %s;":          "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0." + random(10, 43),
		"cut: %s…":            "ghp_" + random(11, 9),
		"client-key-data: %s": base64.StdEncoding.EncodeToString([]byte(begin + "\n" + random(12, 64))),
		"origin\thttps://ann:%s@example.com/a.git":   "hunter2",
		"url = https://%s@example.com/a.git":         random(13, 40),
		"redis://:%s@cache:6379/0":                   "p@ss-w0rd",
		`{"apiKey": "%s", "port": 80}`:               hex,
		`"{\"client_secret\":\"%s\"}"`:               random(14, 32),
		`db_password = "%s"`:                         "Tr0ub4dor&3",
		"  password: %s\n  user: ann":                "hunter2",
		"-DB_PASSWORD=%s\n+PORT=3000":                "swordfish",
		".env:3:export SESSION_SECRET=%s":            "correct-horse-battery",
		"STRIPE_KEY=%s":                              hex,
		"SECRET_KEY_BASE=%s":                         hex,
		"extraheader = AUTHORIZATION: basic %s":      "eC1hY2Nlc3MtdG9rZW46czNjcjN0LXYhbHVl",
		"curl -H 'Authorization: Bearer %s' a":       random(15, 30),
		"GET /a?page=2&access_token=%s&b=1":          random(16, 30),
		"//registry.example/:_authToken=%s":          random(17, 30),
		"Server=a;User Id=sa;Password=%s;Timeout=30": "Str0ng!pass",
		"[db]\npassword = %s\n":                      "Tr0ub4dor-x9Qz",
		"password: %s # prod":                        "Xk9.mP2&vL7qRz",
		"POSTGRES_PASSWORD: %s":                      "Sunflower22",
		"api_key: %s":                                "550e8400-e29b-41d4-a716-446655440000",
		"<user>ci</user><password>%s</password>":     "Tr0ub4dor-x9Qz",
		`<add key="ApiKey" value="%s" />`:            random(18, 32),
		"- name: DB_PASSWORD\n  value: %s\n":         "Tr0ub4dor-x9Qz",
		`{"auths":{"r.example":{"auth":"%s"}}}`:      "Y2k6aHVudGVyMg==",
		`{"password":"%s"}`:                          "correct-horse-battery",
		`{"stripe_key":"%s"}`:                        random(19, 32),
		`{"api_key_prod":"%s"}`:                      random(20, 32),
		"define('DB_PASSWORD', '%s');":               "Tr0ub4dor-x9Qz",
		`const apiKey: string = "%s";`:               random(21, 32),
		"ENV API_TOKEN %s":                           random(22, 32),
		"tool --token %s --verbose":                  random(23, 32),
		"curl -u admin:%s https://example.com":       "Tr0ub4dor-x9Qz",
		"postgres://app:%s@db/x":                     "ab/Cd9+Ef3Gh7Ij",
		"bot 123456789:%s":                           "AA" + random(24, 33),
		"NEXT_AUTH_SECRET=%s":                        random(25, 32),
		"DB_PASSWORD_ROOT=%s":                        "swordfish",
		"SECRET_KEY = '%s'":                          "k3$(9x!v7m@q2w#e8r^t5y&u1i*o0p-a4s=d6f+gz7h2j9l5c",
	} {
		text, want := fmt.Sprintf(format, secret), fmt.Sprintf(format, Placeholder)
		if got := shapesOnly.Mask(text); got != want {
			t.Errorf("Mask(%q) = %q", text, got)
		}
		if again := shapesOnly.Mask(want); again != want {
			t.Errorf("masking %q again gives %q", want, again)
		}
	}
}

func TestWhatOnlyResemblesASecretStays(t *testing.T) {
	f := sampleFilter(t)
	for _, text := range []string{
		"PORT=3000\nNODE_ENV=production\nAPP_NAME=my-application\nimage: postgres:16",
		"commit 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b\nAuthor: Ann <ann@example.com>",
		"golang.org/x/text v0.3.0 h1:" + random(3, 43) + "=\n",
		`"integrity": "sha512-` + random(4, 86) + `==",` + "\n  integrity sha384-" + random(5, 64) + "\n",
		"checksum = \"" + strings.Repeat("9f86d081", 8) + "\"\n",
		"password := os.Getenv(\"DB_PASSWORD\")\ntoken = base64Decode(raw2)\n  secret: Uint8Array\n  password: string\n",
		"API_KEY=\nAPI_KEY=your-key-here\nTOKEN=${TOKEN}\nPASSWORD=$DB_PASS\nSECRET=<secret>\nTOKEN_TTL=3600\nSORT_KEY=name",
		"postgres://user:${PASSWORD}@db/app https://user:pass@host ssh://git@example.com:22/a http://localhost:80/@vite",
		`{"nextPageToken": "` + random(6, 30) + `", "key": "` + random(7, 30) + `", "password": "Passwort"}`,
		".sk-fading-circle-bounce-delay { } risk-assessment-2024-final-v2 ghp_" + strings.Repeat("x", 36),
		"the horse-battery is correct",
		"self.password = password1\nf(password=form.password1.data)\npassword = read(0)\npassword: *string\n--password PASSWORD",
		"PASS: test_base64\npwd: /home/a1\nDB_PASSWORD=$dbPass\n\"generate-password\": \"1.7.1-beta1\"",
		"http://localhost:3000?email=a@b.com docker://node:18@sha256:abcdef [\"DB_PASSWORD\", \"S3_BUCKET\"]",
	} {
		if got := f.Mask(text); got != text {
			t.Errorf("Mask(%q) = %q", text, got)
		}
	}
}

func TestValuesOfSecretFilesAreMaskedAnywhere(t *testing.T) {
	for name, format := range map[string]string{
		".env":                 "\ufeffPORT=1\r\nexport DB_PASS='%s' # why\r\n",
		"api/.env.local":       "# OLD_TOKEN=%s\n",
		".env-local":           "SOMETHING = %s\t# why\n",
		".dev.vars":            "A=\"first line\n%s\"\nA_SECRET=\"first line\n%[1]s\"\n",
		"a/b/prod.tfvars":      "region = \"eu-west-1\"\ndb_password = \"%s\"\n",
		"config/secrets.yml":   "production:\n  secret_key_base: %s\n",
		"credentials.json":     `{"installed":{"client_id":"a","client_secret":"%s"}}`,
		".netrc":               "machine example.com login ann password %s account b\n",
		".pgpass":              "db:5432:app:ann:%s\n",
		".git-credentials":     "https://ann:%s@example.com\n",
		".aws/anything":        "[default]\naws_secret_access_key = %s\n",
		"ignored/database.env": "DATABASE_URL=postgres://app:%s@db/app\n",
	} {
		const secret = "purple-monkey-dishwasher"
		f := filterFor(t, map[string]string{name: fmt.Sprintf(format, secret), ".gitignore": "ignored/\n"})
		if got := f.Mask("connecting with " + secret + ", to eu-west-1"); got != "connecting with [masked], to eu-west-1" {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestOnlyValuesThatCouldBeSecretsAreKnown(t *testing.T) {
	for line, secret := range map[string]bool{
		"CURSOR_API_KEY=" + random(1, 32): true, "PAGE_ACCESS_TOKEN=" + random(2, 32): true,
		"VAULT_SECRET_ID=" + random(3, 32): true, "AUTH_HEADER=" + random(4, 32): true, "SYNC_PASSWORD=swordfish": true,
		"A_PASSWORD=winter2024.blue": true, "A_PASSWORD=InYourFace2024": true, "A_PASSWORD=Xk9%sP2vL7qRz4": true,
		"SESSION=supersecretvalue": true, "FLASK_APP=my_application": false, "PYTHONPATH=backend/src/app": false,
		"DEFAULT_LLM=gpt-4o-mini": false, "CACHE_STORE=elasticsearch": false, "PASSWORD_HASHER=bcrypt": false,
	} {
		_, value, _ := strings.Cut(line, "=")
		if got := filterFor(t, map[string]string{".env": line}).Mask(value); (got == Placeholder) != secret {
			t.Errorf("with %s: %q", line, got)
		}
	}
	f := filterFor(t, map[string]string{
		"locales/auth.json": `{"invalidToken": "Invalid token", "password": "Passwort"}`, "secrets.yaml": "secretKey: username",
	})
	if text := "Invalid token Passwort username"; f.Mask(text) != text {
		t.Errorf("got %q", f.Mask(text))
	}
}

func TestTheRepositorysSecretFilesCountInASubfolder(t *testing.T) {
	secret := random(1, 20)
	root := filterFor(t, map[string]string{".git/HEAD": "", "apps/api/.env": "A=" + secret, "apps/web/a": ""}).folder.root
	if got := NewFilter(filepath.Join(root, "apps", "web")).Mask(secret); got != Placeholder {
		t.Errorf("got %q", got)
	}
}

func TestASecretToldByItsPlaceIsMaskedAloneFromThenOn(t *testing.T) {
	f, secret := filterFor(t, nil), random(1, 20)
	if got := f.Mask("password: "+secret) + f.Mask(" "+secret); got != "password: [masked] [masked]" {
		t.Errorf("got %q", got)
	}
}

func TestAShortPasswordIsMaskedOnlyAsAWord(t *testing.T) {
	f := filterFor(t, map[string]string{".env": "DB_PASSWORD=swordfish\nDB_USER=orchard\nPGPASSWORD=orchard\n"})
	if got := f.Mask("swordfish swordfishing orchard"); got != "[masked] swordfishing orchard" {
		t.Errorf("got %q", got)
	}
}

func TestOtherSpellingsOfAValueAreMasked(t *testing.T) {
	secret := random(1, 12) + `/+"` + random(2, 12)
	f := filterFor(t, map[string]string{".env": "API_KEY='" + secret + "'\n"})
	quoted, _ := json.Marshal(secret)
	for _, text := range []string{url.QueryEscape(secret), string(quoted[1 : len(quoted)-1])} {
		if got := f.Mask(text); got != Placeholder {
			t.Errorf("Mask(%q) = %q", text, got)
		}
	}
	for _, lead := range []string{"", "a", "ab"} {
		if got := f.Mask(base64.StdEncoding.EncodeToString([]byte(lead + secret))); len(got) > len(Placeholder)+8 {
			t.Errorf("in base64 after %q: %q", lead, got)
		}
	}
}

func TestAValueIsMaskedWhereverItIsCut(t *testing.T) {
	for _, secret := range []string{random(1, 40), "correct-horse-battery-staple"} {
		f := filterFor(t, map[string]string{".env": "API_KEY=" + secret + "\n"})
		for at := gramBytes; at <= len(secret)-gramBytes; at++ {
			if got := f.Mask("a " + secret[:at] + "… …" + secret[at:] + " b"); got != "a [masked]… …[masked] b" {
				t.Errorf("%q cut at %d: %q", secret, at, got)
			}
		}
	}
	secret := random(1, 40)
	f := filterFor(t, map[string]string{".env": "API_KEY=" + secret + "\n"})
	for at := 0; at+longToken <= len(secret); at++ {
		if got := f.Mask("(" + secret[at:at+longToken] + ")"); got != "([masked])" {
			t.Errorf("the piece at %d: %q", at, got)
		}
	}
}

func TestValuesFollowTheFolder(t *testing.T) {
	first, second := random(1, 20), random(2, 20)
	f := filterFor(t, map[string]string{".env": "A=" + first})
	f.Mask("x")
	write(t, f, ".env", "A="+second)
	write(t, f, "new/.env", "B="+random(3, 20))
	f.Rescan()
	if got := f.Mask(first + " " + second + " " + random(3, 20)); got != "[masked] [masked] [masked]" {
		t.Errorf("got %q", got)
	}
}

func TestCredentialVariablesAreMasked(t *testing.T) {
	t.Setenv("DEPLOY_TOKEN", "purple-monkey-dishwasher")
	t.Setenv("PGPASSWORD", "swordfish")
	t.Setenv("TOKEN_FILE", "some-long-file-name")
	t.Setenv("OLDPWD", "/home/ann/src/orchard")
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", "/home/ann/account.json")
	t.Setenv("LOCAL_KEY", "ollama")
	AddKeyVariables("LOCAL_KEY")
	const ordinary = " some-long-file-name /home/ann/src/orchard /home/ann/account.json ollama"
	if got := shapesOnly.Mask("purple-monkey-dishwasher swordfish" + ordinary); got != "[masked] [masked]"+ordinary {
		t.Errorf("got %q", got)
	}
}

func TestARevealedOrAllowedFileGoesButForOurOwnKey(t *testing.T) {
	own, token, other := random(21, 30), "ghp_"+random(22, 36), random(23, 30)
	AddKey(own)
	f := filterFor(t, map[string]string{"b/.env": "C=" + other})
	env := write(t, f, ".env", "A="+own+"\nB="+token)
	text, want := own+" "+token+" "+other, "[masked] "+token+" [masked]"
	if got := f.Mask(text, env); got != want {
		t.Errorf("revealed: %q", got)
	}
	if got := f.Mask(text); got != "[masked] [masked] [masked]" {
		t.Errorf("afterwards: %q", got)
	}
	f = f.With(Options{Allowed: func(abs string) bool { return abs == env }})
	if got := f.Mask(text); got != want {
		t.Errorf("allowed: %q", got)
	}
}

func TestAHunkFromTheMiddleOfAKeyIsMasked(t *testing.T) {
	body := keyBody(64)
	hunk := "--- a/k\n+++ b/k\n@@ -3,5 +3,5 @@ %s\n %s\n-%s\n+%s\n %s\n %s\n %s\ndiff --git a/l b/l\n"
	text := fmt.Sprintf(hunk, body[0], body[1], body[2], body[3], body[4], body[5], body[6])
	if got := shapesOnly.Mask(text); got != strings.ReplaceAll(hunk, "%s", Placeholder) {
		t.Errorf("got %q", got)
	}
}

func TestAPlaceholderIsTextUntilSomethingIsMasked(t *testing.T) {
	f := filterFor(t, nil)
	if f.Mask("plain"); f.HoldsMask("a [masked] b") {
		t.Error("it counts before any mask")
	}
	if f.Mask("ghp_" + random(1, 36)); !f.HoldsMask("a [masked] b") || f.HoldsMask("masked") {
		t.Error("it does not count after one")
	}
}

func TestJSONKeepsItsFormAndItsKeysGiveContext(t *testing.T) {
	format := `{"n": 1.50, "a\u0041":["<%s>", "two\nlines"], "api_key" : "%s", "%s":"x"}`
	token := "ghp_" + random(1, 36)
	got := MaskJSON(fmt.Appendf(nil, format, token, random(2, 30), token), func(text string) string { return shapesOnly.Mask(text) })
	if string(got) != strings.ReplaceAll(format, "%s", Placeholder) {
		t.Errorf("got %s", got)
	}
}

func FuzzMaskJSONStaysValid(f *testing.F) {
	f.Add(`{"password":"a1b2c3d4","k":["` + begin + `","abc\n",{"":"` + end + `"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		if !json.Valid([]byte(text)) {
			return
		}
		if got := MaskJSON([]byte(text), func(text string) string { return shapesOnly.Mask(text) }); !json.Valid(got) {
			t.Errorf("%s became %s", text, got)
		}
	})
}
