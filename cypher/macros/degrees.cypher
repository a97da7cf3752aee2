// [id, edges out, edges in] of an entity, by which pulls are cut into batches.
// Arguments: entity
[<entity>.id, COUNT { (<entity>)-->() }, COUNT { (<entity>)<--() }]
