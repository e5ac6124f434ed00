package provider

import (
	"context"
	"fmt"
	"math/bits"
)

const (
	// Text takes 3 to 5 characters a token, so a count below one in 6 was of
	// less than was sent. A server not known to be Ollama gets more doubt.
	charsPerToken       = 4
	ollamaCharsPerToken = 6
	otherCharsPerToken  = 10
	// smallestWindow is a little under any that Ollama picks.
	smallestWindow = 1900
)

// checkCut notices a server that read only part of the prompt, and did not say so. If that can be told from a server
// that merely counts in another way, the reply is marked, with the window that the prompt must fit.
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
	switch {
	case read <= round && d.stoppedAt(ctx, round, sent):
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

// stoppedAt reports whether a count that is round is the server's window, and not the size of the prompt by chance.
func (a *attempt) stoppedAt(ctx context.Context, round, sent int) bool {
	if a.wire.name == wireOllama {
		return round == a.ollama.now
	}
	if window := a.window(ctx); window > 0 {
		return window == round
	}
	if bits.OnesCount(uint(round)) == 1 {
		return sent > round
	}
	return sent > round*5/4
}

// characters counts the prompt. A run of one character counts once, as it takes few tokens.
func (a *attempt) characters() (n int) {
	count := func(text string) {
		var last rune
		for _, r := range text {
			if r != last {
				n, last = n+1, r
			}
		}
	}
	count(a.instructions)
	for _, tool := range a.tools {
		count(tool.Description)
		count(string(tool.Parameters))
	}
	for _, m := range a.messages {
		count(Prompt(m))
		for _, call := range m.ToolCalls {
			count(string(call.Args))
		}
	}
	return n
}
