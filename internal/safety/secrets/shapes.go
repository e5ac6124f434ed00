package secrets

import (
	"encoding/base64"
	"slices"
	"strings"
	"sync"
)

// A shape is a family of tokens: how they start, and what follows that.
type shape struct {
	prefixes string
	body     class
	least    int // bytes of body
	// fits, if set, decides about a prefix that ordinary text has too.
	fits func(token string) bool
}

func shapes() []shape {
	const base64Token = base64Byte | dash
	hasLongRun := func(token string) bool { return has(token, digit) && longestRun(token, alphanumeric) >= longToken }
	return []shape{
		{prefixes: "ghp_ gho_ ghu_ ghs_ ghr_ gsk_ ntn_ pnu_ pplx- lin_api_ sntryu_ rubygems_ sbp_", body: alphanumeric, least: 20},
		{prefixes: "shpat_ shpca_ shppa_ shpss_ dop_v1_ doo_v1_ dor_v1_ dp.pt. dp.st. AGE-SECRET-KEY-1", body: alphanumeric, least: 20},
		{prefixes: "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ whsec_", body: alphanumeric, least: 10},
		{prefixes: "github_pat_ sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-v1- GOCSPX- glsa_ pypi-AgE", body: wordByte, least: 20},
		{prefixes: "xkeysib- PMAK- HRKU- tskey- dckr_pat_ sb_secret_ nvapi- tvly- pscale_tkn_ pscale_pw_", body: wordByte, least: 20},
		{prefixes: "glpat- gldt- glrt- glptt- glcbt- gloas- glagent- ya29. hvs. hvb.", body: wordByte | dot, least: 20},
		{prefixes: "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxo- xapp-1-", body: wordByte, least: 12},
		{prefixes: "hooks.slack.com/services/ hooks.slack.com/workflows/ discord.com/api/webhooks/", body: base64Token, least: 30},
		{prefixes: "ops_eyJ sntrys_eyJ glc_eyJ bedrock-api-key- ATATT3", body: base64Token, least: 40},
		{prefixes: "npm_ hf_ xai- r8_ fo1_", body: alphanumeric, least: 30},
		{prefixes: "sk- pul- dapi", body: wordByte, least: 20, fits: hasLongRun},
		{prefixes: "AIza", body: wordByte, least: 30, fits: func(token string) bool { return len(token) < 50 }},
		{prefixes: "AKIA ASIA", body: upper | digit, least: 16, fits: func(token string) bool { return len(token) == 20 }},
		{prefixes: "SG.", body: wordByte | dot, least: 60, fits: looksRandom},
		{prefixes: "eyJ", body: wordByte | dot, least: 30, fits: isJWT},
		{prefixes: "LS0tLS1CRUdJTi", body: base64Byte, least: 60, fits: isEncodedKey},
	}
}

func isJWT(token string) bool {
	parts := strings.Split(token, ".")
	return len(parts) == 3 && strings.HasPrefix(parts[1], "ey") && len(parts[2]) >= 10
}

// isEncodedKey recognises a private key that is in base64 again, as in a kubeconfig.
func isEncodedKey(token string) bool {
	start, _ := base64.StdEncoding.DecodeString(token[:60])
	return strings.Contains(string(start), "PRIVATE KEY")
}

// A shapeTable finds the shapes that a place in a text may start.
type shapeTable struct {
	starts   bitSet // of the keys of byPrefix
	byPrefix map[string][]prefixed
}

type prefixed struct {
	prefix string
	shape
}

// keyBytes is the length of the shortest prefix.
const keyBytes = 3

var shapeIndex = sync.OnceValue(func() *shapeTable {
	t := &shapeTable{byPrefix: map[string][]prefixed{}}
	for _, s := range shapes() {
		for prefix := range strings.FieldsSeq(s.prefixes) {
			key := prefix[:keyBytes]
			t.starts.add(gramOf(key))
			t.byPrefix[key] = append(t.byPrefix[key], prefixed{prefix, s})
		}
	}
	return t
})

// findShapes returns the secrets but for private keys that can be told by their look or their place, in no order.
// Each search goes on from where it has looked, so that no text takes quadratic time.
func findShapes(text string) (found []span) {
	table := shapeIndex()
	keep := func(s span) {
		if s.to > s.from {
			found = append(found, s)
		}
	}
	keepAssigned := func(sign int) (looked int) {
		value, looked := assignedValue(text, sign)
		keep(value)
		return looked
	}
	for at := table.starts.next(text, 0, keyBytes); at < len(text); {
		token, looked := table.token(text, at)
		keep(token)
		at = table.starts.next(text, max(looked, at+1), keyBytes)
	}
	each(text, "=", keepAssigned)
	each(text, ":", func(at int) int {
		keep(afterColon(text, at))
		return keepAssigned(at)
	})
	each(text, ",", func(at int) int {
		if at < 2 || !is(text[at-1], quote) || !is(text[at-2], upper) {
			return 0
		}
		return keepAssigned(at)
	})
	for lead, find := range map[string]func(string, int) span{"</": elementValue, " --": argumentValue, "ENV ": argumentValue} {
		each(text, lead, func(at int) int {
			keep(find(text, at+len(lead)))
			return 0
		})
	}
	return found
}

// each calls visit at every place of part, and goes on from where that has looked.
func each(text, part string, visit func(at int) (looked int)) {
	for at := 0; ; {
		next := strings.Index(text[at:], part)
		if next < 0 {
			return
		}
		at = max(visit(at+next), at+next+1)
	}
}

// afterColon returns the password of a URL or of curl's -u, or a Telegram token.
func afterColon(text string, colon int) span {
	const botID, botSecret = 8, 35
	rest := text[colon+1:]
	if strings.HasPrefix(rest, "//") {
		return urlPassword(text, colon+len("://"))
	}
	if strings.HasPrefix(rest, "AA") && colon-skipBack(text, colon, digit) >= botID && skip(rest, 0, wordByte) == botSecret {
		return span{colon + 1, colon + 1 + botSecret}
	}
	if rest == "" || !is(rest[0], alphanumeric) {
		return span{}
	}
	before := text[max(colon-maxNameBytes, 0):colon]
	before = before[:skipBack(before, len(before), wordByte|dot|quote)]
	if !strings.HasSuffix(before, " -u ") && !strings.HasSuffix(before, " --user ") {
		return span{}
	}
	if value, _ := valueAt(text, colon+1); isPassword(text[value.from:value.to], asSetting) {
		return value
	}
	return span{}
}

// token returns the token that starts at at, if there is one, and how far it has looked.
func (t *shapeTable) token(text string, at int) (_ span, looked int) {
	for _, p := range t.byPrefix[text[at:at+keyBytes]] {
		if !strings.HasPrefix(text[at:], p.prefix) || !startsWord(text, at) {
			continue
		}
		start := at + len(p.prefix)
		end := max(skipBack(text, skip(text, start, p.body), dot), start)
		body := text[start:end]
		whole := len(body) >= p.least && (p.fits == nil || p.fits(text[at:end]))
		cut := len(body) >= gramBytes && isCutAt(text, end) && (p.fits == nil || looksRandom(body))
		if (whole || cut) && !isSample(body) {
			return span{at, end}, end
		}
		looked = end
	}
	return span{}, looked
}

func isSample(body string) bool {
	return strings.Trim(body, "xX0-_") == "" || strings.HasPrefix(strings.ToLower(body), "your")
}

// maxUserInfo bounds the user and password of a URL.
const maxUserInfo = 1024

// urlPassword returns the secret in a URL whose user, if it has one, starts at at.
func urlPassword(text string, at int) span {
	authority := text[at:min(at+maxUserInfo, len(text))]
	if !strings.Contains(authority, "@") {
		return span{}
	}
	if end := strings.IndexAny(authority, "\\\"'`<> \t\r\n"); end >= 0 {
		authority = authority[:end]
	}
	end := strings.IndexByte(authority, '@')
	if end < 0 || strings.HasPrefix(authority[end:], "@sha256:") {
		return span{}
	}
	// A generated password may hold a slash or a question mark, but does not look like a port and a path.
	if stop := strings.IndexAny(authority[:end], "/?"); stop >= 0 {
		_, port, ok := strings.Cut(authority[:stop], ":")
		_, password, _ := strings.Cut(authority[:end], ":")
		if !ok || len(port) > 1 && !has(port, letter) || !looksRandom(password) {
			return span{}
		}
	}
	host, _, _ := strings.Cut(authority[end:], "/")
	end += strings.LastIndexByte(host, '@')
	user, password, _ := strings.Cut(authority[:end], ":")
	switch {
	case isToken(user):
		return span{at, at + end}
	case isFiller(password), slices.Contains([]string{"pass", "password", "passwd", "pwd"}, strings.ToLower(password)):
		return span{}
	}
	return span{at + end - len(password), at + end}
}
