package wire

import (
	"time"

	"github.com/gorilla/websocket"
)

// A transport carries the frames of one connection. One goroutine reads and sets
// the limit, one writes (the handshake, then the conn's writer), and any may close.
type transport interface {
	// read blanks a frame that is not text, so that it is ignored.
	read(deadline time.Time) ([]byte, error)
	SetReadLimit(bytes int64)
	write(frames ...[]byte) error
	close()
}

type webSocket struct{ *websocket.Conn }

func (ws webSocket) read(deadline time.Time) ([]byte, error) {
	if err := ws.SetReadDeadline(deadline); err != nil {
		return nil, err
	}
	format, frame, err := ws.ReadMessage()
	if format != websocket.TextMessage {
		clear(frame) // its length still counts towards the rate
	}
	return frame, err
}

func (ws webSocket) write(frames ...[]byte) error {
	for _, frame := range frames {
		if err := ws.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
			return err
		}
		if err := ws.WriteMessage(websocket.TextMessage, frame); err != nil {
			return err
		}
	}
	return nil
}

func (ws webSocket) close() {
	// The peer may be gone or stuck, and nothing is left to do about that.
	closeFrame := websocket.FormatCloseMessage(websocket.CloseGoingAway, "")
	_ = ws.WriteControl(websocket.CloseMessage, closeFrame, time.Now().Add(closeTimeout))
	_ = ws.Close()
}
