// Package e2e holds the tests that run the built program as a user would.
package e2e
