/**
 * What the integration tests share.
 *
 * <p>A test builds a {@link io.serac.tests.support.TestTable}, asks it for a {@link
 * io.serac.tests.support.Statement}, and asserts on that. Fixtures are always made with Serac off.
 */
package io.serac.tests.support;
