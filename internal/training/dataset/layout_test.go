package dataset

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// clips lists a set's rows as "label start-end".
func clips(set *Set) string {
	var all []string
	for _, video := range set.Videos {
		for _, row := range video.Rows {
			all = append(all, fmt.Sprintf("%s %g-%g", row.Label, row.Start, row.End))
		}
	}
	return strings.Join(all, ", ")
}

var usualHeaders = []string{
	"path,label,onset,offset", "path,label,in,out", "path,label,Anfang,Ende", "File,Behavior,Start,Stop",
	"filename,class,from,to", "Video,Action,Begin Time,End Time", "video_path,class_name,t_start,t_end",
	"fileName,activity,startTime,endTime", "FILEPATH,BEHAVIOUR,STARTTIME,STOPTIME", "clip,event,In Point,Out Point",
	"Media file name,Behavior,Start (s),Stop (s)", "file,label,temporal_segment_start,temporal_segment_end",
	"Datei,Verhalten,Startzeit,Endzeit", "Pfad,Aktivität,von,bis", "Fichier,Classe,Début,Fin", "vídeo,acción,inicio,fin",
	"path,label,Start (mm:ss),End (hh:mm:ss.ms)", "path,label,onset in seconds,offset in seconds", "path,label,Time in,Time out",
}

func TestUsualNamesAreRead(t *testing.T) {
	dir := clipFolder(t)
	read := func(header, want string) {
		t.Run(header, func(t *testing.T) {
			if got := clips(mustLoad(t, write(t, dir, "m.csv", header+"\n007,a,1.5,4"))); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
	for _, header := range usualHeaders {
		read(header, "a 1.5-4")
	}
	for _, times := range []string{"start,duration", "onset,Duration (s)", "Beginn,Dauer", "start,length", "start_sec,dur"} {
		read("path,label,"+times, "a 1.5-5.5")
	}
}

// refusedTimings are manifests with times that cannot be read for certain, and their errors.
var refusedTimings = map[string]string{
	"path,label,onset_ms,offset_ms\n007,a,1500,4000":                      `row 1: the column "onset_ms" looks like start`,
	"path,label,startFrame,endFrame\n007,a,10,40":                         `"startFrame" looks like start`,
	"path,label,frame_in,frame_out\n007,a,10,40":                          `"frame_in" looks like start`,
	"path,label,first_frame,last_frame\n007,a,10,40":                      `"first_frame" looks like times`,
	"path,label,start,duration (frames)\n007,a,1,40":                      `"duration (frames)" looks like duration`,
	"path,label,Start (min),End (min)\n007,a,1,2":                         `"Start (min)" looks like start`,
	"path,label,Start (hh:mm),End (hh:mm)\n007,a,0:01,0:02":               `"Start (hh:mm)" looks like start`,
	"path,label,start %,end %\n007,a,1,2":                                 `"start %" looks like start`,
	"path,label,start,end,unit\n007,a,1,9,frames":                         `"unit" names a unit that is not seconds`,
	"path,label,start,offset\n007,a,1,2":                                  `"offset" looks like end`,
	"path,label,offset,duration\n007,a,1,2":                               `"offset" looks like`,
	"path,label,in\n007,a,1":                                              `"in" looks like start`,
	"path,label,time in video\n007,a,1":                                   `"time in video" looks like times`,
	"path,label,frames\n007,a,10-40":                                      `"frames" looks like times`,
	"Observation id,Media file,Behavior,Start (s),Stop (s)\no,007,a,1,2":  `marks an export of BORIS`,
	"path,label,time\n007,a,1":                                            `"time" looks like times`,
	"path,label,t0,t1\n007,a,3,2":                                         `"t0" looks like times`,
	"path,label,start,end,start2,end2\n007,a,1,2,5,6":                     `"start2" looks like the start of another range`,
	"path,label,alku,loppu\n007,a,1,2\n007,a,3,4":                         `"alku" looks like times, with the column "loppu"`,
	"path,alku,label,kesto\n007,3.5,a,2":                                  `"alku" looks like times, with the column "kesto"`,
	"path,label,start,kesto\n007,a,3,2":                                   `"kesto" looks like times`,
	"path,label,,\n007,a,1,2":                                             `the column number 3 looks like times`,
	"path,label,when\n007,a,0:03":                                         `"when" looks like times`,
	"path,label,when\n007,a,1m30s":                                        `"when" looks like times`,
	"path,label,part\n007,a,1.5 - 4":                                      `"part" looks like times`,
	"path,label,segment\n007,a,\"[1.5, 4]\"":                              `"segment" looks like times`,
	"path,label,start,end,onset,offset\n007,a,,,1,2":                      `"onset" looks like start`,
	"path,label,start,end,onset,offset\n007,a,1,2\n007,a,,,3,4":           `row 3: the column "onset" looks like the start that this row lacks`,
	"path,label,begin,onset,end\n007,a,1,2,3":                             `two columns are named start ("begin" and "onset")`,
	"file,video,label\n007,007,a":                                         `two columns are named path ("file" and "video")`,
	"path,label,start,end,duration\n007,a,1,3,3":                          `row 2: the duration "3" disagrees with the range from 1 to 3 s`,
	"Datei;Aktion;Anfang;Ende;Dauer\n007;a;1;3;3":                         `row 2: the duration "3" disagrees`,
	"file,class,from,to\n007,a,1,2\npath,label,start,duration\n007,a,3,4": "row 3: this header has other columns",
	"path,label,start,duration\n007,a,1,0":                                `row 2: the duration "0" leaves the clip empty`,
	"path,label,start,duration\n007,a,1,-2":                               `row 2: the duration "-2" is not a length of time`,
	"path,label,start,end\npath,label,start,duration\n007,a,1,2":          "row 2: this header has other columns than that of row 1",
	"path,label,start,end\npath,label,start_ms,end_ms\n007,a,10,20":       "row 2: this header has other columns than that of row 1",
}

func TestTimesAreNeverIgnoredOrGuessed(t *testing.T) {
	dir := clipFolder(t)
	for text, cause := range refusedTimings {
		t.Run(text, func(t *testing.T) {
			_, err := Load(write(t, dir, "m.csv", text))
			wantError(t, err, "m.csv", cause)
		})
	}
}

// harmlessColumns are manifests with columns that must change no clip, and their clips.
var harmlessColumns = map[string]string{
	"id,path,label,fold,confidence\n1,007,a,2,0.95":                          "a 0-+Inf",
	"path,label,height,width,fps,n_frames\n007,a,480,640,29.97,300":          "a 0-+Inf",
	"path,label,Total length,video_duration\n007,a,0:12,12.5":                "a 0-+Inf",
	"path,label,timestamp,taken\n007,a,2024-01-02 10:00:00,2.1.2024":         "a 0-+Inf",
	"path,label,time of day,length,people in view\n007,a,night,short,2":      "a 0-+Inf",
	"path,label,clip_id,frame rate\n007,a,1-2,25":                            "a 0-+Inf",
	"path,label,lux\n007,a,80.5":                                             "a 0-+Inf",
	"path,label,note,note\n007,a,0:03,0:04":                                  "a 0-+Inf",
	"path,label,start,id\n007,a,1,7":                                         "a 1-+Inf",
	"file,path,class,label,onset,offset,start,end\nx,007,y,a,5,6,1,2":        "a 1-2",
	"path,label,start,end,start_frame,end_frame,length\n007,a,1,2,25,50,300": "a 1-2",
	"path,label,start,end,duration\n007,a,1,2.75,2\n007,a,3,4,NA":            "a 1-2.75, a 3-4",
	"path,label,start,end,duration\n007,a,0.1,,0.2\n007,a,3,4,\n,,,,1.2":     "a 0.1-0.3, a 3-4",
	"path,label,start,end,subject\n007,a,1,2,ana\n007,a,3,4,bo":              "a 1-2, a 3-4",
	// What "recognizer run --format csv" prints, with a path in place of end_time.
	"camera,zone,actor,label,since,start,end,since_time,path,confidence,x,y,w,h,reason,id\n" +
		"hall,,1,a,0.4,1.2,3,2027-01-02T10:00:00Z,007,0.9,0.1,0.2,0.3,0.4,ended,e1\n" +
		"hall,,2,a,4.4,5.2,7,2027-01-02T10:00:04Z,007,0.9,0.1,0.2,0.3,0.4,ended,e2": "a 1.2-3, a 5.2-7",
}

func TestOtherColumnsChangeNoClip(t *testing.T) {
	dir := clipFolder(t)
	for text, want := range harmlessColumns {
		t.Run(text, func(t *testing.T) {
			if set := mustLoad(t, write(t, dir, "m.csv", text)); clips(set) != want || set.Grouped {
				t.Errorf("got %s, grouped %v; want %s", clips(set), set.Grouped, want)
			}
		})
	}
}

func TestNotesNameEveryRenamedAndIgnoredColumn(t *testing.T) {
	t.Chdir(clipFolder(t))
	for text, want := range map[string][]string{
		"path,label\n007,a":               nil,
		"path,label,,\n007,a,,":           nil,
		"File,label,Subject\n007,a,ana":   {`m.csv is read with "File" as path, "Subject" as group`},
		"path,label,group,subject\n007,a": {`columns of m.csv that are ignored: "subject"; each row labels a whole video`},
		"path,label,end,a,b,c,d,e,,f\n007,a,2,,,,,,x": {
			`columns of m.csv that are ignored: "a", "b", "c", "d", "e", number 9, "f"`},
		"path,label,end,subject\n007,a,1,ana\n007,a,2,bo": {
			`the column "subject" of m.csv is not the group, since a video has several`, `columns of m.csv that are ignored: "subject"`},
	} {
		if got := mustLoad(t, write(t, ".", "m.csv", text)).Notes; !slices.Equal(got, want) {
			t.Errorf("%q: got the notes %q, want %q", text, got, want)
		}
	}
}

func TestAFolderWithATableOfTimesIsNotLabelledBySubFolder(t *testing.T) {
	dir := folderWith(t, "a/1.mp4")
	write(t, dir, "list.csv", "file,class\na/1.mp4,a")
	if got := clips(mustLoad(t, dir)); got != "a 0-+Inf" {
		t.Errorf("got %s", got)
	}
	write(t, dir, "list.csv", "File,Behavior,Start,Stop\na/1.mp4,a,1,2")
	_, err := Load(dir)
	wantError(t, err, "holds manifests (list.csv)")
}
