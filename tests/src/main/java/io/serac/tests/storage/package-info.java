/** Tables in object stores, on servers that the tests start on loopback. */
package io.serac.tests.storage;
