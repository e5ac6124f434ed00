package markdown

import (
	"slices"
	"strings"
)

const (
	codeIndent     = 4    // columns of indentation that make a line code
	paragraphPiece = 1024 // bytes after which a paragraph goes on in a new block
)

// A scanner turns lines into blocks. It never looks ahead and never changes a
// closed block, which is why a streamed text equals one read at once.
type scanner struct {
	closed  []*block
	open    block // may still grow; of kind none between blocks
	nest    nest
	gap     bool // a blank row is due before the next block
	started bool // some block has begun
	midLine bool // the last line was cut, and the next is its rest
}

// preview returns the blocks that would follow the closed ones if the text
// ended with line. It works on a copy.
func (s scanner) preview(line string) []*block {
	s.closed, s.nest = nil, slices.Clone(s.nest)
	s.open.lines, s.open.cells = slices.Clip(s.open.lines), slices.Clip(s.open.cells)
	if line != "" {
		s.feed(line, false)
	}
	s.close()
	return s.closed
}

// feed reads one clean line. cut says that the line goes on in the next call.
func (s *scanner) feed(line string, cut bool) {
	if s.midLine && s.open.kind != none {
		s.resumeLine(line)
	} else {
		s.readLine(line)
	}
	s.midLine = cut
}

func (s *scanner) resumeLine(line string) {
	switch {
	case line == "":
	case s.open.kind == code:
		s.resume()
		s.open.midLine = true
		s.open.add(line)
	case trim(line) != "":
		s.close()
		s.open = block{kind: paragraph, margin: s.nest.margin()}
		s.open.add(trim(line))
	}
}

func (s *scanner) readLine(line string) {
	line, depth := s.nest.match(line, s.open.fence != nil)
	if s.open.fence != nil && depth == len(s.nest) {
		s.readFenced(line)
		return
	}
	if s.open.kind == paragraph && (s.readUnderline(line, depth) || s.readDelimiterRow(line)) {
		return
	}
	for depth < maxDepth {
		inner, rest, ok := s.nest.opening(line, depth)
		if !ok {
			break
		}
		s.close()
		s.nest = append(s.nest[:depth], inner)
		line, depth = rest, depth+1
	}
	s.readLeaf(line, depth)
}

// readLeaf reads what is left of a line inside its first depth containers.
func (s *scanner) readLeaf(line string, depth int) {
	indent, text := indentOf(line)
	switch {
	case text == "":
		s.readBlank(depth)
	case (indent < codeIndent || s.nest.inItem(depth)) && s.readMarked(text, indent, depth):
	case s.open.kind == paragraph:
		if s.open.size >= paragraphPiece {
			s.resume()
		}
		s.open.add(text)
	case s.open.kind == table && strings.Contains(text, "|"):
		s.addRow(text)
	case indent >= codeIndent:
		if s.open.kind != code || depth < len(s.nest) {
			s.begin(code, depth)
		}
		s.addCode(outdent(line, codeIndent))
	default:
		s.begin(paragraph, depth)
		s.open.add(text)
	}
}

func (s *scanner) readBlank(depth int) {
	if s.nest[:depth].hasUnshownMarker() {
		s.begin(paragraph, depth) // an empty item still shows
		s.close()
		return
	}
	s.close()
	s.nest, s.gap = s.nest[:depth], true
}

// readMarked reads a line that opens a fence, or is a heading or a rule.
func (s *scanner) readMarked(text string, indent, depth int) bool {
	if f := openingFence(text, indent); f != nil {
		s.begin(code, depth)
		s.open.fence = f
	} else if level, title := headingOf(text); level > 0 {
		s.begin(heading, depth)
		s.open.level = level
		s.open.add(title)
	} else if isRule(text) {
		s.begin(rule, depth)
	} else {
		return false
	}
	return true
}

// readUnderline makes the open paragraph a heading if line underlines it. It
// wants three marks, or each list would flash as one while its "-" arrives.
func (s *scanner) readUnderline(line string, depth int) bool {
	text := trim(line)
	if len(text) < 3 || runOf(text, "=-") < len(text) || depth < len(s.nest) || s.open.resumes {
		return false
	}
	s.open.kind, s.open.level = heading, 1
	if text[0] == '-' {
		s.open.level = 2
	}
	s.close()
	return true
}

// begin opens a block inside the first depth containers.
func (s *scanner) begin(k kind, depth int) {
	s.close()
	s.nest = s.nest[:depth]
	gap := s.gap || k != paragraph && depth == 0
	s.open = block{kind: k, margin: s.nest.margin(), gap: gap && s.started}
	s.gap, s.started = false, true
}

// resume goes on with the open construct in a new block.
func (s *scanner) resume() {
	last := s.open
	s.close()
	s.open = block{kind: last.kind, margin: s.nest.margin(), resumes: true, fence: last.fence, head: last.head}
	s.gap = false
}

func (s *scanner) close() {
	if s.open.kind == none {
		return
	}
	b := s.open
	s.closed, s.open = append(s.closed, &b), block{}
	s.gap = s.gap || b.kind != paragraph && b.kind != heading && len(s.nest) == 0
}

func headingOf(text string) (level int, title string) {
	level = runOf(text, "#")
	if level == 0 || level > 6 || !startsBlank(text[level:]) {
		return 0, ""
	}
	title = trim(text[level:])
	if bare := strings.TrimRight(title, "#"); strings.HasSuffix(bare, " ") {
		title = trim(bare)
	}
	return level, title
}

func isRule(text string) bool {
	return runOf(text, "-*_") > 0 && strings.Trim(text, text[:1]+" \t") == "" && strings.Count(text, text[:1]) >= 3
}

func startsBlank(s string) bool { return s == "" || s[0] == ' ' || s[0] == '\t' }
