export { type EmbeddedMongo, embeddedUri, startEmbeddedMongo } from './embedded-mongo.js';
export { findMongod, type MongoPrograms } from './find-mongod.js';
