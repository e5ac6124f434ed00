// Package burst recognises a paste from a terminal that does not bracket
// pastes: keys that arrive together with a line break among them.
package burst

import "bytes"

const (
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
)

// A marker adds the brackets that the terminal left out.
type marker struct {
	bracketed bool   // inside the terminal's own paste
	open      bool   // inside ours
	tail      []byte // the end of the last chunk, where a bracket may have begun
}

// mark returns one read's bytes as the key parser should see them. more
// reports whether further input follows at once.
func (m *marker) mark(chunk []byte, more func() bool) []byte {
	wasBracketed := m.bracketed
	m.track(chunk)
	var out []byte
	if !m.open {
		if wasBracketed || !isPaste(chunk) {
			return chunk
		}
		out = append(out, pasteStart...)
	}
	out = append(out, chunk...)
	m.open = more()
	if !m.open {
		out = append(out, pasteEnd...)
	}
	return out
}

func (m *marker) track(chunk []byte) {
	m.tail = append(m.tail, chunk...)
	if start, end := bytes.LastIndex(m.tail, []byte(pasteStart)), bytes.LastIndex(m.tail, []byte(pasteEnd)); start != end {
		m.bracketed = start > end
	}
	m.tail = m.tail[:copy(m.tail, m.tail[max(len(m.tail)-len(pasteEnd)+1, 0):])]
}

// isPaste reports whether chunk is only text, with a line break inside it. A
// break at either end is a fast typist's Enter.
func isPaste(chunk []byte) bool {
	return bytes.ContainsAny(bytes.Trim(chunk, "\r\n"), "\r\n") && !bytes.ContainsFunc(chunk, func(r rune) bool {
		return r == 0x7f || r < ' ' && r != '\r' && r != '\n' && r != '\t'
	})
}
