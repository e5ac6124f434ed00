package doctor

import (
	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/input/voice"
)

// Voice looks for what records, transcribes and speaks. It runs and contacts none of them.
func Voice(settings config.Voice) (findings []Finding) {
	for _, part := range voice.Parts(settings) {
		switch {
		case part.Missing == nil:
			findings = append(findings, ok(part.Name, part.Uses))
		case part.Name == "speech":
			findings = append(findings, warning(part.Name, "none, so replies are not read aloud", part.Missing.Error()))
		default:
			findings = append(findings, warning(part.Name, "none, so you cannot dictate", part.Missing.Error()))
		}
	}
	return findings
}
