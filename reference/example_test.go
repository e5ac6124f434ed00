package reference_test

import (
	"context"
	"fmt"
	"log"

	"github.com/copane/copane/reference"
)

// A typed path becomes a token, and each token a snapshot.
func Example() {
	files := reference.NewFiles("testdata", reference.FilesOptions{})
	defer files.Close()

	text := files.Expand("is @app.yaml#server.port free?")
	fmt.Println(text)
	fmt.Println(reference.Display(text))

	for _, span := range reference.Parse(text) {
		ref, err := reference.Take(context.Background(), files, span.Pointer)
		if err != nil {
			log.Print(err)
			continue
		}
		fmt.Println(ref.Key(), "=", *ref.Value)
	}
	// Output:
	// is @[app.yaml#server.port](mention:file/app.yaml#server.port) free?
	// is @app.yaml#server.port free?
	// file/app.yaml#server.port = 8080
}
