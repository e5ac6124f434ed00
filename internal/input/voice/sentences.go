package voice

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/copane/copane/internal/text/termtext"
)

// longestSentence is in bytes. Text that goes on for longer is cut at a space.
const longestSentence = 600

// sentenceSplitter turns Markdown, as it grows, into the sentences to say.
type sentenceSplitter struct {
	at      int    // how much of the text is done with
	midLine bool   // at is in a line of prose, after its marks
	fence   string // of the open code block
	table   bool   // the last line was a row
}

type patterns struct{ lead, fence, divider, link, address, tag, emphasis *regexp.Regexp }

var markdown = sync.OnceValue(func() patterns {
	return patterns{
		lead:     regexp.MustCompile(`^(?:[\s>]+|(?:#{1,6}|[-*+]|\d{1,9}[.)]|\[[ xX]\])\s)*`),
		fence:    regexp.MustCompile("^(?:(```+)[^`]*|(~~~+).*)$"),
		divider:  regexp.MustCompile(`^[\s>|:]*-[\s|:-]*$`),
		link:     regexp.MustCompile(`!?\[([^\]]*)\]\((?:[^()]|\([^()]*\))*\)`),
		address:  regexp.MustCompile(`<?https?://([^/\s>]*[^/\s>.,])(?:/\S*[^\s.,!?])?/?>?`),
		tag:      regexp.MustCompile(`</?(?:br|p|b|i|em|strong|sub|sup|kbd|details|summary) ?/?>`),
		emphasis: regexp.MustCompile(`(^|[^\pL\pN])[*_]+([^\s*_])|([^\s*_])[*_]+($|[^\pL\pN])|~~`),
	}
})

// read is given all the text so far, and returns the sentences that are newly whole.
func (s *sentenceSplitter) read(text string, ended bool) (sentences []string) {
	for s.at < len(text) {
		line, after, whole := strings.Cut(text[s.at:], "\n")
		whole = whole || ended
		if !s.midLine {
			lead := len(markdown().lead.FindString(line))
			if !whole && s.unsure(line[lead:]) {
				break
			}
			next, _, known := strings.Cut(after, "\n")
			if whole && !known && !ended && s.fence == "" && !s.table && strings.Contains(line, "|") {
				break // the next line tells whether it heads a table
			}
			if whole && s.skips(line[lead:], next) {
				s.at += len(line) + 1
				continue
			}
			s.at, line, s.midLine = s.at+lead, line[lead:], true
		}
		end := sentenceEnd(line)
		if end < 0 && !whole {
			break
		} else if end < 0 {
			end, s.midLine = len(line), false
			s.at++
		}
		s.at += end
		if sentence := plain(line[:end]); sentence != "" {
			sentences = append(sentences, sentence)
		}
	}
	return sentences
}

// unsure reports whether the start of a line could yet turn out to be a mark, code or a row.
func (s *sentenceSplitter) unsure(start string) bool {
	return s.fence != "" || s.table || strings.Contains(start, "|") || sentenceEnd(start) < 0 ||
		strings.HasPrefix(start, "```") || strings.HasPrefix(start, "~~~")
}

// skips reports whether a whole line is code or part of a table.
func (s *sentenceSplitter) skips(line, next string) bool {
	line = strings.TrimSpace(line)
	if s.fence != "" {
		if strings.HasPrefix(line, s.fence) && strings.Trim(line, s.fence[:1]) == "" {
			s.fence = ""
		}
		return true
	}
	if opens := markdown().fence.FindStringSubmatch(line); opens != nil {
		s.fence, s.table = opens[1]+opens[2], false
		return true
	}
	s.table = strings.Contains(line, "|") && (s.table || line[0] == '|' || strings.Contains(next, "|") && markdown().divider.MatchString(next))
	return s.table
}

// sentenceEnd returns where the first sentence of a line ends, or -1. None ends
// within code or the text of a link.
func sentenceEnd(line string) int {
	var stopped, code, bracket bool
	space := 0
	for i, r := range line {
		switch {
		case i > longestSentence && space > 0:
			return space
		case i > longestSentence:
			return i
		case unicode.IsSpace(r) && stopped:
			return i
		case unicode.IsSpace(r):
			space = i
		case r == '`':
			code, stopped = !code, false
		case code:
		case r == '[' || r == ']':
			bracket, stopped = r == '[', false
		case strings.ContainsRune("。！？", r) && !bracket: // no space follows these
			return i + utf8.RuneLen(r)
		case !strings.ContainsRune(`*_"')”’`, r):
			stopped = !bracket && strings.ContainsRune(".!?…", r)
		}
	}
	return -1
}

// oneLine returns text on one line, with nothing that a terminal or an engine would act on.
func oneLine(text string) string {
	return termtext.Clean(strings.Join(strings.Fields(ansi.Strip(text)), " "))
}

// plain takes the marks out of a sentence, and returns "" if no word is left.
func plain(sentence string) string {
	p := markdown()
	parts := strings.Split(p.link.ReplaceAllString(oneLine(sentence), "$1"), "`")
	for i := 0; i < len(parts); i += 2 { // between them is code
		prose := p.address.ReplaceAllString(p.tag.ReplaceAllString(parts[i], " "), "$1")
		for range 2 { // the marks around one letter overlap
			prose = p.emphasis.ReplaceAllString(prose, "$1$2$3$4")
		}
		if len(parts) > 1 {
			prose = strings.Trim(prose, "*")
		}
		parts[i] = prose
	}
	// Both say and espeak-ng take what is in double brackets as a command.
	sentence = strings.NewReplacer("[", " ", "]", " ").Replace(strings.Join(parts, ""))
	if !strings.ContainsFunc(sentence, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }) {
		return ""
	}
	return oneLine(sentence)
}
