package secrets

import "strings"

// placeholder stands where a secret was.
const placeholder = "[masked]"

// Mask takes the secrets out of text, which is all or part of the file at path
// ("" if it comes from no file): the values of a .env file, the whole of any
// other secret file, and private keys anywhere. Every line keeps its number.
func Mask(path, text string) (masked string, changed bool) {
	switch {
	case IsEnvFile(path):
		masked = maskKeys(maskEnv(text))
	case IsFile(path):
		masked = mapLines(text, maskLine)
	default:
		masked = maskKeys(text)
	}
	return masked, masked != text
}

// mapLines rewrites each line of text, and keeps its ending.
func mapLines(text string, rewrite func(line string) string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		bare := strings.TrimRight(line, "\r\n")
		b.WriteString(rewrite(bare))
		b.WriteString(line[len(bare):])
	}
	return b.String()
}

func maskLine(line string) string {
	if strings.TrimSpace(line) == "" {
		return line
	}
	return placeholder
}
