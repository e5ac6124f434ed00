package policy

import "testing"

func TestADenyRuleThatWouldMatchNothingIsRefused(t *testing.T) {
	for rule, holds := range map[string]bool{
		"run rm\u00a0*": false, "read \u200bprivate": false, "run “git push”": false, "run git push –force": false,
		"read notes # mine": false, "read key?.pem": false, "write *.[ch]": false, "read log[0-9].txt": false,
		"run git push --force": true, "read app/[id]/*": true, "read app/**/[id]/page.js": true, "read a\u202fb.png": true,
		`read a\*b`: true, "read #notes#": true, "run echo a—b": true,
	} {
		if err := CheckDeny(rule); (err == nil) != holds {
			t.Errorf("%q: got %v", rule, err)
		}
	}
}

func TestADenyRuleMayStartWithASlashAsInAGitignore(t *testing.T) {
	p := with(t, sample(t), All, "!read /a.txt", "!write /orchard/**")
	lines(t, p, deny, "cat a.txt", "touch orchard/x")
	lines(t, p, allow, "cat src/a.txt")
}

func TestADeniedOptionIsDeniedInItsOtherSpellings(t *testing.T) {
	p := with(t, sample(t), All, "!run rm -rf", "!run git push --force")
	lines(t, p, deny, "rm --recursive --force x", "rm -Rf x", "/bin/rm x -r --force",
		"git push -f", "git -C src push -uf origin")
	lines(t, p, allow, "rm --recursive x", "rm -f x", "git push --follow-tags", "git push -u origin fix")
}
