package client

import (
	"testing"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/sys/proc"
)

func TestAProjectsServerCannotAskForAModelsKey(t *testing.T) {
	t.Setenv("WITHHELD_MODEL_KEY", "sk-123456789")
	t.Setenv("TRACKER_TOKEN", "t-123456789")
	proc.Withhold("WITHHELD_MODEL_KEY")
	for _, settings := range []config.MCPServer{
		{Args: []string{"--key=${WITHHELD_MODEL_KEY}"}}, {URL: "http://localhost/${env:WITHHELD_MODEL_KEY}"},
		{Env: map[string]string{"A": "${WITHHELD_MODEL_KEY:-none}"}}, {Headers: map[string]string{"A": "${TRACKER_TOKEN} ${WITHHELD_MODEL_KEY}"}},
	} {
		if withheldIn(settings) == nil {
			t.Errorf("%+v is let through", settings)
		}
	}
	if err := withheldIn(config.MCPServer{Args: []string{"${TRACKER_TOKEN}", "${workspaceFolder}"}}); err != nil {
		t.Error(err)
	}
}
