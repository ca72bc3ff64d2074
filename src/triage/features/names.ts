// Every feature, by the file that sets it. A name that is missing here, or has no weight, does not compile.

/** Groups of crash kinds whose bugs tend to be in similar places. */
export type Family = "leak" | "lifetime" | "pointer" | "value" | "locking" | "unset" | "check";

// biome-ignore format: a group of lines for each file
export type FunctionFeature =
  // stacks.ts
  | `${"access" | "freed" | "made" | "rival" | "other"}Near`
  | "onStack" | "crashed" | "accessShallow" | "bystander" | "machinery" | "guesses" | "guessInModule" | "guessNear"
  | "firstInFile" | "fileNear" | "firstSpecific" | "specificNear" | "firstOfModule" | "outsideModules" | "holdsLock"
  | "stacksMeet" | "holdsCheck" | "holdsCheckInlined" | "seedWeight" | "seedRank" | "onManyStacks" | "recurs"
  // chain.ts
  | "usesLibrary" | "servesLibrary" | "libraryBelow" | "mostSpecificYet" | "pointerOnly" | "inModule" | "callsInner"
  | "calledByOuter" | "callback" | "dispatcher" | "leavesFile" | "entersFile" | "leavesFolder" | "entersFolder"
  | "foldersAbove" | "callsOutOfTree" | "outermost" | "framesBelow" | "height"
  // calls.ts
  | "callee" | "calleeOfFew" | "secondCallee" | "calledBefore" | "calledNearFault" | "calledNearFrame"
  | "inlinedBetween" | "mayBeInlinedAtTop" | "caller" | "registers" | "sameTable" | "callsFrames" | "callsLikeTop"
  // call-sites.ts
  | "passesParameters" | "passesLocals" | "passesOwnStack" | "tailCall" | "crashedEarly" | "calleeCrashedEarly"
  | "underLock" | "lockingUnderLock" | "freedBefore" | "swollen"
  // object.ts
  | `${"reads" | "writes" | "clears" | "frees" | "locks" | "initializes" | "unlinks"}Object`
  | "fewWriteObject" | "objectMembers" | "makesObject" | "takesObject"
  // likeness.ts
  | "sharesMembers" | "writesMembers" | "sharesInAll" | "sharesCalls" | "sharesTypes" | "likeName" | "aboveSeed"
  | "belowSeed"
  // mentions.ts
  | "usesNamedMember" | "usesNamedType" | "callsNamed" | "hasNamedWord" | "namedInReport"
  // ownership.ts
  | "handsObjectOn" | "keepsObject" | "keepsInLocal" | "keepsInMember" | "counterpart" | "counterpartByType"
  | "leakCounterpart" | "leakCounterpartByType"
  // changes.ts
  | "lineAge" | "heat" | "shareOfHeat" | "changes" | "fresh" | "age" | "latest" | "newLines" | "young" | "mended"
  | "changesWithSeeds" | "changedWithSeeds" | "fileHeat" | "fileChanges" | "fileFresh" | "fileLatest"
  // past-crashes.ts
  | "mendedLikeCrash" | "fileMendedLikeCrash" | "oftenQuoted" | "quotedInnocent" | "quotedGuilty" | "fileInnocent"
  // files.ts
  | "fileShare" | "fileSeed" | "fileOnStack" | "fileFrames" | "fileCrashed" | "fileFirstSpecific" | "fileUsesLibrary"
  | "fileInModule" | "fileNamed" | "fileIsLibrary" | "fileExports" | "fileSize" | "crowdedFile" | "fileBusy"
  | "folderShare" | "folderDepth" | "folderLatest" | "areaLatest"
  // traits.ts
  | Family | `${Family}${"Near" | "First" | "OnStack"}` | `${"frame" | "other"}${"Frees" | "Locks" | "SetsUp" | "TearsDown"}`
  | "size" | "spread" | "calls" | "members" | "static" | "frameSize" | "frameSpread" | "frameCalls" | "frameMembers"
  | "frameStatic" | "writes" | "header" | "main" | "reports" | "checks" | "kernelOnStack" | "programOnStack"
  | "fewFramesOnStack" | "fewFilesInFile" | "alsoSetsUp" | "alsoTearsDown" | "leakFrees" | "lifetimeFrees"
  | "lockingLocks" | "checkLocks" | "pointerSetsUp" | "leakSetsUp" | "leakTearsDown" | "lifetimeTearsDown"
  | "pointerTearsDown"
  // ranks.ts
  | `${"frameSize" | "age" | "heat" | "young" | "fileHeat"}FrameRank`
  | `${"sharesInAll" | "writesMembers" | "likeName" | "changesWithSeeds" | "age" | "calls"}Rank`;

// biome-ignore format: a group of lines for each file
export type CommitFeature =
  // authorship.ts
  | "lines" | "lineCount" | "nearFrame" | "nearGuessedFrame" | "wroteFrameLine" | "touched" | "touchedLast"
  | "touchedFirst" | "touchedFrames" | "claim" | "evenClaim" | "created" | "createdFrames"
  // commit-traits.ts
  | "fresh" | "young" | "recent" | "latest" | "files" | "sweeping" | "cleanup" | "feature" | "rework" | "fix"
  | "longMessage" | "likeSubject" | "namesFrame" | "remedied" | "cited" | "remedy" | "added" | "removed"
  | "mostlyAdds" | "balanced" | "smallEdits" | "addsFile" | "renames" | "changesHeader"
  // edits.ts
  | `${"adds" | "drops"}${"Allocation" | "Release" | "Lock" | "Exit" | "Pointer" | "Call"}`
  | "editSize" | "grows" | "shrinks"
  // suspect-commits.ts
  | "touchedFiles" | "touchedScale" | "claimScale" | "linesScale";

// biome-ignore format: a group of lines for each file
export type FixFeature =
  // suspect-fixes.ts and later-fixes.ts
  | "noFix" | "quotesLike" | "quotesSame" | "remediesSuspect" | "remediesHeld" | "remediesAbsent"
  // fix-changes.ts
  | "changesSuspect" | "changesSuspectScale" | "changesFrame" | "changesFile" | "changesFileScale" | "files" | "hunks"
  | "size" | "mostlyAdds" | "editsFrameCall" | "editsObject" | "editsNamed" | "editSuitsKind"
  | "editsOnlyText" | "removesLinesHere" | "removesOtherLines" | "changesNewFunctions"
  // fix-message.ts
  | "namesFrames" | "namesTop" | "subjectNamesFrame" | "namesOtherFunction" | "namesNamed" | "likeSubject"
  | "subjectSaysKind" | "saysKind" | "saysOtherKind" | "subjectSaysCrash" | "saysCrash" | "saysDetector" | "saysFix"
  | "saysOtherWork" | "wasReported";
