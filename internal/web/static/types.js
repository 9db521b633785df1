// The types of the API's requests and answers. Only the type checker reads this file.
// Keep it in step with the Go structs that package web sends.

/** @typedef {[x: number, y: number, width: number, height: number]} Box In fractions of the picture. */
/** @typedef {[x: number, y: number]} Point In fractions of the picture. */

/**
 * Everything that the page shows, except the lists of events and examples and the pictures.
 * @typedef {object} State
 * @property {string[]} problems
 * @property {Camera[]} cameras
 * @property {Bundles} bundles
 * @property {{running: boolean, stage?: string, share: number, bundle?: string, error?: string}} training
 * @property {number} events_revision Changes whenever the list of events does.
 * @property {number} examples_revision Changes whenever the list of examples does.
 * @property {number} upload_megabytes
 * @property {number} least_examples How many examples of each label a training needs.
 */

/**
 * @typedef {object} Camera
 * @property {string} name
 * @property {'connecting' | 'online' | 'frozen' | 'offline' | 'ended'} state
 * @property {string} [detail]
 * @property {number} fps
 * @property {number} lag In seconds.
 * @property {string} [blind] Why the camera's frames cannot be analysed.
 * @property {string} [undelivered] Why the camera's events do not reach NATS.
 * @property {boolean} record
 * @property {boolean} own_bundle
 * @property {{name: string, polygon: Point[]}[]} zones
 * @property {Point[][]} masks
 */

/**
 * @typedef {object} Picture
 * @property {string} camera
 * @property {string} jpeg In base64.
 * @property {Detection[]} boxes
 * @property {Line[]} [trails]
 * @property {Line[]} [bones] The skeletons of all people.
 */

/** In thousandths of the picture. @typedef {[x0: number, y0: number, x1: number, y1: number]} Line */

/** @typedef {{label: string, confidence: number, box: Box}} Detection */

/**
 * @typedef {object} Bundles
 * @property {string} active
 * @property {string} [previous] The bundle that rolling back would activate.
 * @property {string} base The bundle that the config names, or the starter.
 * @property {string[]} base_labels
 * @property {boolean} base_built_in
 * @property {TrainedBundle[]} trained Newest first.
 */

/**
 * @typedef {object} TrainedBundle
 * @property {string} id
 * @property {string} trained A time.
 * @property {string[]} labels
 * @property {Comparison} comparison
 * @property {string[] | null} notes
 */

/**
 * @typedef {object} Comparison
 * @property {string} current The bundle that was active during the training. Empty if the scores were lost.
 * @property {Scores} all
 * @property {Scores} unseen On the examples that the current bundle was not trained on.
 * @property {string[] | null} untaught The labels that the current bundle does not know.
 */

/** @typedef {{examples: number, new: Score, current: Score}} Scores */
/** @typedef {{correct: number, events: {matched: number, missed: number, false: number}}} Score */

/**
 * @typedef {object} ActionEvent
 * @property {string} id
 * @property {string} camera
 * @property {string} [zone]
 * @property {string} label
 * @property {number} confidence
 * @property {string} bundle
 * @property {string} since A time.
 * @property {number} seconds
 * @property {Box} box
 * @property {string} [reason] Why the event ended. Absent while it goes on.
 * @property {'pending' | 'ready' | 'failed'} [clip] Absent if the camera does not record.
 * @property {number} [clip_start] Where the event starts in its video, in seconds.
 * @property {number} [clip_end]
 * @property {string} [corrected] The label that the user gave it.
 */

/** @typedef {{events: ActionEvent[], labels: string[]}} EventList */
/** @typedef {{id: string, label: string, box?: Box, added: string}} Example */

/**
 * @typedef {object} ExampleList
 * @property {Example[]} examples
 * @property {string} folder
 * @property {string} [lacking] Why the examples are not yet enough for a training.
 */

/** @typedef {{camera: string, label: string, countdown: number, seconds: number}} RecordingRequest */
/** @typedef {{id: string, seconds: number, cut: boolean}} Upload */
/** @typedef {{start: number, end: number, label: string}} LabelledRange In seconds of an upload. */

export {};
