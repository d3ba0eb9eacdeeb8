package fakecodex

import (
	"github.com/agentsim/agentsim/fakecodex/wire"
)

// A requestError is the JSON-RPC error for a request that cannot be served.
type requestError struct {
	code    int
	message string
	data    wire.Raw
}

func newInvalidRequestError(message string) *requestError {
	return &requestError{code: wire.InvalidRequest, message: message}
}
func newInternalError(message string) *requestError {
	return &requestError{code: wire.InternalError, message: message}
}

func newUnsupportedError(message string) *requestError {
	return &requestError{code: wire.MethodNotFound, message: message}
}

func newUnimplementedError(req wire.Request) *requestError {
	return newUnsupportedError("fakecodex does not implement " + req.Method())
}

// Errors shared by several methods. The messages match Codex's.

func newThreadNotFoundError(id string) *requestError {
	return newInvalidRequestError("thread not found: " + id)
}
func newNotLoadedError(id string) *requestError {
	return newInvalidRequestError("thread not loaded: " + id)
}
func newNoRolloutError(id string) *requestError { return newInvalidRequestError(wire.NoRollout + id) }
func newNotArchivedError(id string) *requestError {
	return newInvalidRequestError("no archived rollout found for thread id " + id)
}
func newItemListError(string) *requestError {
	return newUnsupportedError("thread/items/list is not supported yet")
}

func newNotInStoreError(id string) *requestError {
	return newInternalError("failed to read thread: invalid thread-store request: " + wire.NoRollout + id)
}

func newArchivedError(id string) *requestError {
	return newInvalidRequestError("session " + id + " is archived. Run `codex unarchive " + id + "` to unarchive it first.")
}

func newActiveWriterError(id string) *requestError {
	return newInvalidRequestError("thread " + id + " already has an active writer")
}

func newEphemeralError(feature string) *requestError {
	return newInvalidRequestError("ephemeral threads do not support " + feature)
}

func newNotMaterializedError(id, feature string) *requestError {
	return newInvalidRequestError("thread " + id + " is not materialized yet; " + feature + " is unavailable before first user message")
}
