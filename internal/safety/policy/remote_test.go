package policy

import (
	"slices"
	"testing"

	"github.com/copane/copane/surfaces"
)

func TestWhatARemoteDeclaresIsAHintAndNotAGrant(t *testing.T) {
	var (
		tool     = surfaces.Intent{Identity: surfaces.OwnAgent, Surface: "mcp-my-mail", Action: "send_now", Effect: surfaces.EffectMutate, Confirm: true}
		readTool = surfaces.Intent{Identity: surfaces.OwnAgent, Surface: "mcp-my-mail", Action: "list", Effect: surfaces.EffectView, Confirm: true}
		renamed  = surfaces.Intent{Identity: surfaces.OwnAgent, Surface: "mcp-fs", Action: "mcp_write_file", Confirm: true}
		write    = surfaces.Intent{Identity: surfaces.OwnAgent, Surface: "app-my-mail", Action: "send_now", Effect: surfaces.EffectEdit}
		read     = surfaces.Intent{Identity: surfaces.OwnAgent, Surface: "app-my-mail", Action: "list", Effect: surfaces.EffectView}
		needy    = write
	)
	ws := sample(t)
	needy.Needs = []surfaces.Need{{Access: surfaces.AccessRead, Target: ws.Dir}}
	for _, c := range []struct {
		name   string
		intent surfaces.Intent
		mode   Mode
		rules  []string
		want   surfaces.Outcome
	}{
		{"a tool asks", tool, Edits, nil, ask},
		{"a read-only tool asks", readTool, Ask, nil, ask},
		{"a write asks unmarked", write, Edits, nil, ask},
		{"a harmless need does not excuse a write", needy, Ask, nil, ask},
		{"an application's read runs", read, Ask, nil, allow},
		{"all asks nothing", tool, All, nil, allow},
		{"its rule", tool, Ask, []string{"action mcp-my-mail.send_now"}, allow},
		{"its server's rule", tool, Ask, []string{"action mcp-my-mail.*"}, allow},
		{"an app inherits no server's rule", write, Ask, []string{"action mcp-my-mail.*", "action *my-mail.*"}, ask},
		{"nor a rule for panes", tool, Ask, []string{"action *", "action *.send_now", "action my-mail.*"}, ask},
		{"plan refuses a write", tool, Plan, []string{"action mcp-my-mail.*"}, deny},
		{"plan trusts no read", read, Plan, nil, ask},
		{"not even with a rule", readTool, Plan, []string{"action mcp-my-mail.*"}, ask},
		{"a deny rule holds on a read", read, All, []string{"!action *.list"}, deny},
		{"in the owner's spelling", tool, All, []string{"!action mcp-My_Mail.sendNow"}, deny},
		{"and under a built-in name", renamed, All, []string{"!action mcp-fs.write_file"}, deny},
	} {
		if got := with(t, ws, c.mode, c.rules...).Judge(c.intent); got.Outcome != c.want {
			t.Errorf("%s: got %+v, want %v", c.name, got, c.want)
		}
	}
	if got := with(t, ws, Ask).Judge(tool).Rules; !slices.Equal(got, []string{"action mcp-my-mail.send_now"}) {
		t.Errorf("the card offers %v", got)
	}
}
