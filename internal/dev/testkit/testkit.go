// Package testkit tests copane as a user meets it: a scripted [Model] server,
// a [User] with a scratch home, and a [Terminal] that runs the built program.
//
//	model := testkit.NewModel(t)
//	model.Reply(testkit.Text("Hello."))
//	term := testkit.NewUser(t).Start(model.Flags()...)
//	term.WaitFor(testkit.ModelName)
//	term.Type("hi")
//	term.Press("enter")
//	term.WaitFor("Hello.")
package testkit

import "time"

// timeout bounds every wait. It only matters to a test that is failing, so it
// allows for a very busy machine.
const timeout = 30 * time.Second

// eventually polls for a condition, and reports whether it came.
func eventually(every time.Duration, done func() bool) bool {
	deadline := time.Now().Add(timeout)
	for !done() {
		if time.Now().After(deadline) {
			return false
		}
		<-time.After(every)
	}
	return true
}
