package fakeclaude

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/agentsim/agentsim/sim"
)

// An idSet is an immutable set of non-empty ids. The zero value is the empty set.
//
// The set is a persistent treap, so an insertion copies O(log n) nodes. Priorities are hashes of the
// ids, so equal sets have equal trees and a search gives them the same fingerprint.
type idSet struct{ root *treapNode }

type treapNode struct {
	sim.Frozen
	id          string
	priority    uint64
	left, right *treapNode
}

func (set idSet) contains(id string) bool { return set.root.findNode(id) != nil }

// withID returns the union of set and id. An empty id is ignored.
func (set idSet) withID(id string) idSet {
	if id == "" || set.contains(id) {
		return set
	}
	digest := sha256.Sum256([]byte(id))
	return idSet{root: set.root.insertNode(&treapNode{id: id, priority: binary.BigEndian.Uint64(digest[:])})}
}

// withIDs returns the union of set and ids.
func (set idSet) withIDs(ids []string) idSet {
	for _, id := range ids {
		set = set.withID(id)
	}
	return set
}

// listIDsNotIn returns the ids of set that base does not contain, sorted. Subtrees shared with base
// are skipped, so the cost depends on the size of the difference.
func (set idSet) listIDsNotIn(base idSet) (ids []string) {
	var visitNode func(*treapNode)
	visitNode = func(n *treapNode) {
		if n == nil {
			return
		}
		baseNode := base.root.findNode(n.id)
		if baseNode == n {
			return
		}
		visitNode(n.left)
		if baseNode == nil {
			ids = append(ids, n.id)
		}
		visitNode(n.right)
	}
	visitNode(set.root)
	return ids
}

// storedIDSet is the JSON representation of an idSet.
type storedIDSet struct {
	IDs []string `json:"ids"`
}

// MarshalJSONTo implements [json.MarshalerTo].
func (set idSet) MarshalJSONTo(encoder *jsontext.Encoder) error {
	return json.MarshalEncode(encoder, storedIDSet{IDs: set.listIDsNotIn(idSet{})})
}

// UnmarshalJSONFrom implements [json.UnmarshalerFrom]. It adds the decoded ids to set.
func (set *idSet) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	var stored storedIDSet
	err := json.UnmarshalDecode(decoder, &stored)
	*set = set.withIDs(stored.IDs)
	return err
}

func (n *treapNode) findNode(id string) *treapNode {
	for n != nil && n.id != id {
		if id < n.id {
			n = n.left
		} else {
			n = n.right
		}
	}
	return n
}

// insertNode returns the root of a tree that holds leaf and the ids under n. It copies the nodes on
// the path to leaf, and rotates only those copies.
func (n *treapNode) insertNode(leaf *treapNode) *treapNode {
	if n == nil {
		return leaf
	}
	root := &treapNode{id: n.id, priority: n.priority, left: n.left, right: n.right}
	if leaf.id < n.id {
		root.left = n.left.insertNode(leaf)
		if child := root.left; child.priority > root.priority {
			root.left, child.right = child.right, root
			return child
		}
	} else {
		root.right = n.right.insertNode(leaf)
		if child := root.right; child.priority > root.priority {
			root.right, child.left = child.left, root
			return child
		}
	}
	return root
}
