package attach

import (
	"testing"

	"github.com/copane/copane/internal/sys/proc"
)

func TestMain(m *testing.M) {
	proc.RunSubcommand(PDFReader)
	m.Run()
}
