package outbox

import (
	"bytes"
	"encoding/binary"
	"hash/fnv"
	"os"
)

// This file parses bbolt's file format, version 2. bbolt trusts its file, and damage makes it
// panic, loop or exhaust memory. So it only opens a file that has been found valid here.

const (
	headerBytes  = 16 // of a page: id (8), flags (2), count (2), overflow pages (4)
	elementBytes = 16
	metaBytes    = 56 // up to its checksum

	branchPage   = 0x01
	leafPage     = 0x02
	freelistPage = 0x10
	bucketValue  = 0x01 // a leaf element's flag
)

var native = binary.NativeEndian

// pages is a parsed file.
type pages struct {
	data      []byte
	pageBytes uint64
	count     uint64          // pages in use or free
	reached   map[uint64]bool // by the walk
	free      map[uint64]bool // nil if that is not known
	records   []record
	// broken is set if the tree does not lead to every record.
	broken bool
}

// readPages returns the records of all buckets. If the tree is broken, it
// returns whatever looks like one, on any page that is not known to be free.
func readPages(data []byte) *pages {
	p := &pages{data: data, pageBytes: uint64(os.Getpagesize()), reached: map[uint64]bool{}}
	first := meta(data)
	if first != nil {
		p.pageBytes = uint64(native.Uint32(first[8:]))
	}
	newest := meta(data[min(p.pageBytes, uint64(len(data))):])
	if p.broken = first == nil || newest == nil; !p.broken {
		if native.Uint64(first[48:]) > native.Uint64(newest[48:]) {
			newest = first
		}
		p.count = native.Uint64(newest[40:])
		p.walk(p.reach(native.Uint64(newest[16:])), true)
		p.readFreelist(p.reach(native.Uint64(newest[32:])))
	}
	if p.broken {
		p.records = nil
		for id := uint64(2); id*p.pageBytes < uint64(len(data)); id++ {
			if p.free == nil || !p.free[id] && id < p.count {
				p.scan(data[id*p.pageBytes:], true)
			}
		}
	}
	return p
}

// valid reports whether bbolt can use the file.
func (p *pages) valid() bool {
	return !p.broken && p.free != nil && uint64(2+len(p.reached)+len(p.free)) == p.count && p.count*p.pageBytes <= uint64(len(p.data))
}

// meta returns the body of a meta page, or nil if it is damaged.
func meta(page []byte) []byte {
	if len(page) < headerBytes+metaBytes+8 {
		return nil
	}
	body, sum := page[headerBytes:headerBytes+metaBytes], fnv.New64a()
	if sum.Write(body); sum.Sum64() != native.Uint64(page[headerBytes+metaBytes:]) || native.Uint32(body[8:]) < 1024 {
		return nil
	}
	return body
}

// reach marks a page as visited, and returns it with its overflow pages. It returns nil if the page
// is damaged or was visited before.
func (p *pages) reach(id uint64) []byte {
	end := min(p.count, uint64(len(p.data))/p.pageBytes)
	if id < 2 || id >= end {
		return nil
	}
	page := p.data[id*p.pageBytes:]
	length := 1 + uint64(native.Uint32(page[12:]))
	if native.Uint64(page) != id || id+length > end {
		return nil
	}
	for i := range length {
		if p.reached[id+i] {
			return nil
		}
		p.reached[id+i] = true
	}
	return page[:length*p.pageBytes]
}

// element is an entry of a page. On a branch page it has a child in place of a value.
type element struct {
	record
	flags uint32
	child uint64
}

// elements returns the elements that lie within a page, and whether they are laid out as bbolt
// writes them: in order, and with no gap.
func elements(page []byte, leaf bool) (all []element, regular bool) {
	if len(page) < headerBytes {
		return nil, false
	}
	count := uint64(native.Uint16(page[10:]))
	next := headerBytes + count*elementBytes
	regular = next <= uint64(len(page))
	for at := uint64(headerBytes); at < min(headerBytes+count*elementBytes, uint64(len(page))-elementBytes+1); at += elementBytes {
		field := func(i uint64) uint64 { return uint64(native.Uint32(page[at+4*i:])) }
		e, start, keyBytes, valueBytes := element{child: native.Uint64(page[at+8:])}, at+field(0), field(1), uint64(0)
		if leaf {
			e, start, keyBytes, valueBytes = element{flags: uint32(field(0))}, at+field(1), field(2), field(3)
		}
		end := start + keyBytes + valueBytes
		if keyBytes == 0 || end > uint64(len(page)) {
			regular = false
			continue
		}
		e.key, e.value = page[start:start+keyBytes], page[start+keyBytes:end]
		regular = regular && start == next && (len(all) == 0 || bytes.Compare(all[len(all)-1].key, e.key) < 0)
		all, next = append(all, e), end
	}
	// If damage has set the count to 0, the first element is still there after the header.
	return all, regular && (count > 0 || len(bytes.Trim(page[headerBytes:], "\x00")) == 0)
}

// walk collects the records below a page, and returns its first key. The top
// tree holds the buckets, and theirs hold the records.
func (p *pages) walk(page []byte, top bool) (first []byte) {
	var kind uint16
	if len(page) >= headerBytes {
		kind = native.Uint16(page[8:])
	}
	all, regular := elements(page, kind == leafPage)
	if !regular || kind != leafPage && kind != branchPage {
		p.broken = true
		return nil
	}
	for _, e := range all {
		switch {
		case kind == branchPage:
			p.broken = !bytes.Equal(p.walk(p.reach(e.child), top), e.key) || p.broken
		case !top && e.flags == 0:
			p.records = append(p.records, e.record)
		case !top || e.flags != bucketValue || !isBucket(e.key) || len(e.value) < headerBytes:
			p.broken = true
		case native.Uint64(e.value) == 0: // a small bucket's page follows its header
			p.walk(e.value[headerBytes:], false)
		default:
			p.walk(p.reach(native.Uint64(e.value)), false)
		}
	}
	if len(all) == 0 {
		return nil
	}
	return all[0].key
}

// scan collects whatever looks like a record on a page, which may not be a leaf.
func (p *pages) scan(page []byte, top bool) {
	// Either a leaf's flags or the layout of its elements must have survived.
	if len(page) < headerBytes+elementBytes || native.Uint16(page[8:]) != leafPage && native.Uint32(page[headerBytes:]) > bucketValue {
		return
	}
	all, _ := elements(page, true)
	for _, e := range all {
		if top && len(e.value) >= headerBytes && (e.flags == bucketValue || isBucket(e.key)) {
			p.scan(e.value[headerBytes:], false)
		}
		p.records = append(p.records, e.record)
	}
}

func (p *pages) readFreelist(page []byte) {
	if page == nil || native.Uint16(page[8:]) != freelistPage {
		return
	}
	count, ids := uint64(native.Uint16(page[10:])), page[headerBytes:]
	if count == 0xffff { // the true count comes first
		count, ids = native.Uint64(ids), ids[8:]
	}
	if count > uint64(len(ids)/8) {
		return
	}
	free := map[uint64]bool{}
	for i := range count {
		id := native.Uint64(ids[8*i:])
		if id < 2 || id >= p.count || p.reached[id] || free[id] {
			return
		}
		free[id] = true
	}
	p.free = free
}
