package provider

import (
	"context"
	"fmt"
	"math/bits"
	"slices"

	"github.com/copane/copane/session"
)

const (
	// Text takes 3 to 5 characters a token, so a count below one in 6 means that the server read less than was sent.
	// The threshold is looser for a server not known to be Ollama.
	charsPerToken       = 4
	ollamaCharsPerToken = 6
	otherCharsPerToken  = 10
	// smallestWindow is a little under any that Ollama picks.
	smallestWindow = 1900
)

// checkCut detects a server that silently truncated the prompt. If it is certain that the server does not merely count
// differently, the reply is marked, with the window that the prompt must fit.
func (d *draft) checkCut(ctx context.Context) []warning {
	read := d.usage.Input
	if read == 0 || !d.mayBeLocal() || !d.fromOllama && read < smallestWindow {
		return nil
	}
	chars := d.characters()
	sent, ratio := chars/charsPerToken, otherCharsPerToken
	if d.fromOllama {
		ratio = ollamaCharsPerToken
	}
	farFewer := d.wire.name == wireChat && chars/ratio > read && chars >= 2*smallestWindow
	round := (read + 1) &^ 1023 // windows are multiples of 1,024, of which some servers keep one token back
	isRound, window := read <= round && !d.has(roundCounts), 0
	if isRound {
		window = d.serverWindow(ctx)
	}
	unconfirmed := isRound && window == 0
	switch {
	case unconfirmed && d.fixedCharacters()/charsPerToken > round: // no smaller prompt could fit, or prove the cut
		d.flags |= roundCounts
	case unconfirmed && sent < round*3/4 && d.isFirstReply():
		d.flags |= roundCounts
		return nil
	case isRound && window == round, unconfirmed && isCutTo(round, sent):
		d.window, d.promptCut = round, true
	case d.fromOllama && d.window > 0 && sent > d.window && read < sent*3/4: // it leaves out whole messages
		d.promptCut = true
	case !farFewer:
		return nil
	}
	text := fmt.Sprintf("The server cut the prompt: it read %d of about %d tokens, so the model has not seen it all. ",
		read, max(sent, read))
	if d.promptCut {
		text += "That reply is set aside. "
	}
	text += "Raise the server's context length (for Ollama, OLLAMA_CONTEXT_LENGTH), or use /compact."
	return []warning{{"cut", text}}
}

// serverWindow is the window that the server reports, or 0.
func (a *attempt) serverWindow(ctx context.Context) int {
	if a.wire.name == wireOllama {
		return a.ollama.now
	}
	return a.window(ctx)
}

// isCutTo reports whether a count that is round is a window, and not the size of the prompt by chance.
func isCutTo(round, sent int) bool {
	if bits.OnesCount(uint(round)) == 1 {
		return sent > round
	}
	return sent > round*5/4
}

func (a *attempt) isFirstReply() bool {
	return !slices.ContainsFunc(a.messages, func(m session.Message) bool {
		return m.Role == session.Assistant || m.Summary
	})
}

func (a *attempt) characters() int {
	n := a.fixedCharacters()
	for _, m := range a.messages {
		n += runs(Prompt(m))
		for _, call := range m.ToolCalls {
			n += runs(string(call.Args))
		}
	}
	return n
}

// fixedCharacters counts the part of the prompt that no compaction makes smaller.
func (a *attempt) fixedCharacters() int {
	n := runs(a.instructions)
	for _, tool := range a.tools {
		n += runs(tool.Description) + runs(string(tool.Parameters))
	}
	return n
}

// runs counts characters. A run of one character counts once, as it takes few tokens.
func runs(text string) (n int) {
	var last rune
	for _, r := range text {
		if r != last {
			n, last = n+1, r
		}
	}
	return n
}
