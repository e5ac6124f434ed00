package composer_test

import (
	"fmt"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

func Example() {
	later := make(chan func(), 16) // the owner's loop runs what arrives here
	c := composer.New(composer.Options{
		Session: session.New(session.Options{Gate: surfaces.NewGate(surfaces.Options{})}),
		Post:    func(fn func()) { later <- fn },
	})
	defer c.Close()

	c.Insert("explain the tests")
	c.Do(composer.KillWordLeft)
	c.Insert("build")
	c.Do(composer.Enter)

	fmt.Println(c.View().Notice)
	fmt.Println(c.Text())
	// Output:
	// Not sent: no model is chosen yet. Choose one, then send again.
	// explain the build
}
