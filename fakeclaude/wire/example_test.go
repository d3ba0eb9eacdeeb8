package wire_test

import (
	"fmt"

	"github.com/agentsim/agentsim/fakeclaude/wire"
)

func ExampleEncoder_Encode() {
	var encoder wire.Encoder
	fmt.Printf("%s\n", encoder.Encode(wire.Interrupt{ID: "1", CancelQueued: true}))
	// Output: {"request":{"cancel_queued":true,"subtype":"interrupt"},"request_id":"1","type":"control_request"}
}

func ExampleDecodeOutput() {
	frame, _ := wire.DecodeOutput([]byte(`{"type":"command_lifecycle","command_uuid":"a","state":"queued"}`))
	if lifecycle, ok := frame.(wire.Lifecycle); ok {
		fmt.Println(lifecycle.UUID, "is", lifecycle.State)
	}
	// Output: a is queued
}
